//! Patterns over JSON: what a client's frame must look like.

use serde_json::Value;

use crate::wire;

pub(super) const OPERATORS: [&str; 8] =
    ["$absent", "$not", "$one_of", "$contains", "$starts_with", "$ends_with", "$max_bytes", "$as_lf"];

/// Whether `value` fits `pattern`.
///
/// An object fits if each of the pattern's keys does; it may have more. An array fits item by item. Anything else must
/// be equal. A key that starts with `$` is an operator on the value itself.
///
/// ```
/// use acp_fake_agent::scenario::matches;
/// use serde_json::json;
///
/// let error = json!({"code": -32003, "message": "Agent is already processing."});
/// assert!(matches(&json!({"code": -32003, "data": {"$absent": true}}), &error));
/// assert!(!matches(&json!({"message": {"$contains": "idle"}}), &error));
/// ```
pub fn matches(pattern: &Value, value: &Value) -> bool {
    fits(pattern, Some(value))
}

fn fits(pattern: &Value, value: Option<&Value>) -> bool {
    match (pattern, value) {
        (Value::Object(fields), _) if fields.is_empty() => value.is_some_and(Value::is_object),
        (Value::Object(fields), _) => fields.iter().all(|(key, field)| {
            operator(key, field, value)
                .unwrap_or_else(|| value.is_some_and(|value| value.is_object() && fits(field, wire::entry(value, key))))
        }),
        (Value::Array(patterns), Some(Value::Array(items))) => {
            patterns.len() == items.len() && patterns.iter().zip(items).all(|(pattern, item)| matches(pattern, item))
        }
        _ => Some(pattern) == value,
    }
}

fn operator(name: &str, argument: &Value, value: Option<&Value>) -> Option<bool> {
    let text = value.and_then(Value::as_str);
    let texts = text.zip(argument.as_str());
    Some(match name {
        "$absent" => value.is_none_or(Value::is_null) == (argument == true),
        "$not" => !fits(argument, value),
        "$one_of" => argument.as_array().is_some_and(|patterns| patterns.iter().any(|pattern| fits(pattern, value))),
        "$contains" => match value {
            Some(Value::Array(items)) => items.iter().any(|item| matches(argument, item)),
            _ => texts.is_some_and(|(text, part)| text.contains(part)),
        },
        "$starts_with" => texts.is_some_and(|(text, start)| text.starts_with(start)),
        "$ends_with" => texts.is_some_and(|(text, end)| text.ends_with(end)),
        "$max_bytes" => text.zip(argument.as_u64()).is_some_and(|(text, most)| text.len() as u64 <= most),
        "$as_lf" => text.is_some_and(|text| matches(argument, &text.replace("\r\n", "\n").into())),
        _ => return None,
    })
}

/// A pattern in words, such as ``no `error` and 7 in `result.exitCode` ``.
pub(crate) fn describe_pattern(pattern: &Value) -> String {
    describe(pattern, "")
}

fn describe(pattern: &Value, path: &str) -> String {
    let (subject, within) = match path {
        "" => ("a value".to_owned(), String::new()),
        _ => (format!("`{path}`"), format!(" in `{path}`")),
    };
    let field = |(key, argument): (&String, &Value)| match (key.as_str(), argument) {
        ("$absent", Value::Bool(true)) => format!("no {}", subject.trim_start_matches("a ")),
        ("$absent", _) => format!("{subject} to be there"),
        ("$not", _) => format!("anything but {}", describe(argument, path)),
        ("$one_of", Value::Array(patterns)) => {
            patterns.iter().map(|pattern| describe(pattern, path)).collect::<Vec<_>>().join(", or ")
        }
        ("$contains", _) => format!("{subject} to contain {argument}"),
        ("$starts_with", _) => format!("{subject} to start with {argument}"),
        ("$ends_with", _) => format!("{subject} to end with {argument}"),
        ("$max_bytes", _) => format!("at most {argument} bytes{within}"),
        ("$as_lf", _) => format!("{}, with any line endings", describe(argument, path)),
        _ => describe(argument, format!("{path}.{key}").trim_start_matches('.')),
    };
    match pattern {
        Value::Object(fields) if fields.is_empty() => format!("an object{within}"),
        Value::Object(fields) => fields.iter().map(field).collect::<Vec<_>>().join(" and "),
        value => format!("{value}{within}"),
    }
}

/// A key in a pattern starts with `$` and is no operator.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{0}` is not an operator; those are: {known}", known = OPERATORS.join(", "))]
pub struct UnknownOperator(String);

/// Checks that every key of a pattern that starts with `$` is an operator.
pub fn check_pattern(pattern: &Value) -> Result<(), UnknownOperator> {
    match pattern {
        Value::Array(items) => items.iter().try_for_each(check_pattern),
        Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
            if key.starts_with('$') && !OPERATORS.contains(&key.as_str()) {
                return Err(UnknownOperator(key.clone()));
            }
            check_pattern(field)
        }),
        _ => Ok(()),
    }
}
