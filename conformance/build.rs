//! Derives a JSON Schema for each method's params and result from the official ACP crate, for each protocol version.
//!
//! Each schema stands alone, so that the runner parses and compiles only those of the methods that it meets.

use std::{env, error::Error, fmt::Write, fs, path::Path};

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

type Definitions = Map<String, Value>;

/// Every definition that a version's messages reach.
macro_rules! definitions {
    ($version:ident) => {{
        use agent_client_protocol_schema::$version::*;
        let mut generator = SchemaSettings::draft2020_12().into_generator();
        generator.subschema_for::<(ClientRequest, ClientNotification, ClientResponse)>();
        generator.subschema_for::<(AgentRequest, AgentNotification, AgentResponse)>();
        generator.subschema_for::<ProtocolLevelNotification>();
        generator.take_definitions(true)
    }};
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut table = String::from("&[\n");
    for (version, mut definitions) in [("V1", definitions!(v1)), ("V2", definitions!(v2))] {
        definitions.values_mut().for_each(drop_prose);
        for (name, definition) in &definitions {
            let Some(method) = definition["x-method"].as_str() else { continue };
            // `x-side` is the side that serves the method.
            let callers: &[_] = match definition["x-side"].as_str() {
                Some("agent") => &["Client"],
                Some("client") => &["Agent"],
                Some("protocol" | "both") => &["Client", "Agent"],
                _ => continue,
            };
            let kind = ["Request", "Notification", "Response"].into_iter().find(|kind| name.ends_with(kind));
            let kind = kind.ok_or_else(|| format!("what kind of message is {name}?"))?;
            let (mut schema, mut reached) = (definition.clone(), Definitions::new());
            reach(definition, &definitions, &mut reached);
            schema["$defs"] = reached.into();
            let text = schema.to_string();
            for caller in callers {
                writeln!(table, "(Version::{version}, Side::{caller}, {method:?}, Kind::{kind}, {text:?}),")?;
            }
        }
    }
    table.push(']');
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("schemas.rs"), table)?)
}

/// A property can be called `description` too, but then its value is a schema and not text.
fn drop_prose(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|key, value| !(matches!(key.as_str(), "description" | "title") && value.is_string()));
            fields.values_mut().for_each(drop_prose);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_prose),
        _ => {}
    }
}

/// Collects the definitions that `schema` refers to, at any depth.
fn reach(schema: &Value, all: &Definitions, reached: &mut Definitions) {
    if let Some(name) = schema["$ref"].as_str().and_then(|target| target.strip_prefix("#/$defs/"))
        && reached.insert(name.to_owned(), all[name].clone()).is_none()
    {
        reach(&all[name], all, reached);
    }
    let fields = schema.as_object().into_iter().flat_map(Map::values);
    fields.chain(schema.as_array().into_iter().flatten()).for_each(|inner| reach(inner, all, reached));
}
