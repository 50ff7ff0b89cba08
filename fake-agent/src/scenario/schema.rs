//! JSON Schemas for editors: what the types derive, widened by the other spellings that files may use.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{MAX_COUNT, action, lifecycle, options, outcome, step};

const REFERENCE: &str = r"\$\{[a-z][A-Za-z0-9_.-]*\}";

/// The schema of a file that holds a `T`, such as a [`Scenario`](super::Scenario). It is draft 7, which editors know best.
#[doc(hidden)]
pub fn json_schema<T: JsonSchema>() -> Value {
    let mut root = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    let Some(definitions) = root["definitions"].as_object_mut() else { return root };
    let mut widen = |name: &str, pointer: &str, schema: Value| {
        if let Some(old) = definitions.get_mut(name).and_then(|definition| definition.pointer_mut(pointer)) {
            *old = json!({"description": old["description"], "anyOf": schema});
        }
    };
    let text = |pattern: &str| json!({"type": "string", "pattern": format!("^({pattern}|{REFERENCE})$")});
    widen("Span", "", json!([text("0|([0-9.]+ *[A-Za-zµ]+ *)+"), {"const": 0}]));
    widen("Count", "", json!([{"type": "integer", "minimum": 0, "maximum": MAX_COUNT}, text("[0-9]+")]));
    widen("Text", "/properties/text", json!([{"type": "string"}, {"type": "array", "items": {"type": "string"}}]));

    let long = definitions.clone();
    for (name, main) in shorthands() {
        match (definitions.get_mut(*name), main) {
            (Some(schema), Some(main)) => add_bare_value(schema, main),
            (Some(schema), None) => add_bare_names(schema, &long),
            (None, _) => {}
        }
    }
    root
}

fn shorthands() -> impl Iterator<Item = &'static (&'static str, Option<&'static str>)> {
    step::SHORTHANDS
        .iter()
        .chain(action::SHORTHANDS)
        .chain(outcome::SHORTHANDS)
        .chain(lifecycle::SHORTHANDS)
        .chain(options::SHORTHANDS)
}

fn needs_no_field(schema: &Value) -> bool {
    schema["required"].as_array().is_none_or(Vec::is_empty)
}

/// `say: hi` for `say: {text: hi}`. The keywords of the long spelling only ever apply to a map, so they can stay.
fn add_bare_value(schema: &mut Value, main: &str) {
    let bare = json!({"allOf": [schema["properties"][main], {"not": {"type": ["object", "null"]}}]});
    let long = if needs_no_field(schema) { json!(["object", "null"]) } else { json!("object") };
    schema["anyOf"] = json!([{"type": long}, bare]);
    if let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("type");
    }
}

/// `end_turn` for `end_turn: {}`, and `idle:` for `idle`.
fn add_bare_names(schema: &mut Value, definitions: &Map<String, Value>) {
    let Some(Value::Array(mut variants)) = schema.as_object_mut().and_then(|keywords| keywords.shift_remove("oneOf"))
    else {
        return;
    };
    let other_spelling = |variant: &Value| {
        let description = variant["description"].as_str().unwrap_or_default();
        if let Some(name) = variant["const"].as_str() {
            let properties = json!({name: {"type": "null", "description": description}});
            return Some(
                json!({"type": "object", "properties": properties, "required": [name], "additionalProperties": false}),
            );
        }
        let (name, content) = variant["properties"].as_object()?.iter().next()?;
        let content = content["$ref"].as_str()?.rsplit('/').next()?;
        let is_short = shorthands().any(|(known, main)| *known == content && main.is_some());
        (is_short && needs_no_field(&definitions[content])).then(|| json!({"const": name, "description": description}))
    };
    variants.extend(variants.iter().filter_map(other_spelling).collect::<Vec<_>>());
    schema["anyOf"] = variants.into();
}
