//! Where a long text departs from the text that a pattern asks for. The starts of two long texts often look the same.

use serde_json::Value;

use super::matches;

/// A text of up to this many bytes is quoted whole.
const SHORT: usize = 120;
/// How many characters are quoted before the first difference, and from it on.
const CONTEXT: (usize, usize) = (12, 40);

/// What `pattern` expects and what `value` has, at the first difference in a long text. `None` for any other mismatch.
///
/// `mask` gets each whole text before it is cut, since part of a secret cannot be recognised.
pub(crate) fn text_difference(pattern: &Value, value: &Value, mask: fn(&str) -> String) -> Option<(String, String)> {
    match (pattern, value) {
        (Value::String(wanted), Value::String(got)) if wanted.len() > SHORT => excerpts(&mask(wanted), &mask(got)),
        (Value::Object(fields), _) => fields.iter().find_map(|(key, field)| match key.as_str() {
            "$one_of" => text_difference(field.get(0)?, value, mask),
            "$as_lf" => text_difference(field, &value.as_str()?.replace("\r\n", "\n").into(), mask),
            _ => text_difference(field, value.get(key).filter(|inner| !matches(field, inner))?, mask),
        }),
        _ => None,
    }
}

fn excerpts(wanted: &str, got: &str) -> Option<(String, String)> {
    if wanted == got {
        return None;
    }
    let shared = wanted.chars().zip(got.chars()).take_while(|(one, other)| one == other).count();
    let line = 1 + wanted.chars().take(shared).filter(|&c| c == '\n').count();
    let start = shared.saturating_sub(CONTEXT.0);
    let describe = |text: &str| {
        let excerpt: String = text.chars().skip(start).take(shared - start + CONTEXT.1).collect();
        format!("a text of {} bytes, with {excerpt:?} around line {line}", text.len())
    };
    Some((describe(wanted), describe(got)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scenario::template::numbered_lines;

    #[test]
    fn a_long_text_is_quoted_where_it_differs() {
        let text = numbered_lines(100);
        let pattern = json!({"result": {"content": {"$as_lf": {"$one_of": [text, "other"]}}}});
        let answer = |content: String| json!({"result": {"content": content}});
        assert!(matches(&pattern, &answer(text.replace('\n', "\r\n"))));

        let damaged = answer(text.replace("  line 70 ", "line 70 "));
        let (expected, got) = text_difference(&pattern, &damaged, str::to_owned).unwrap();
        assert!(expected.contains(r"\n  line 70") && expected.ends_with("around line 70"), "{expected}");
        assert!(got.contains(r"\nline 70"), "{got}");
        assert_eq!(text_difference(&json!("short"), &json!("other"), str::to_owned), None);
    }
}
