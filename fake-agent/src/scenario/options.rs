//! The config options that a scenario declares.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{check_pattern, is_default, shorthand::shorthand, template};

/// The id of the option that `for_models` and `session/set_model` refer to.
pub(crate) const MODEL: &str = "model";
/// The id of the option that `session/set_mode` refers to.
pub(crate) const MODE: &str = "mode";

/// A config option, whose value is kept for each session. Of several with one id, the first that applies is offered.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigOption {
    /// The id. Steps have the value as `${option.ID}`.
    pub id: String,
    /// The label. The default is the id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// ACP's category, such as `thought_level`. The options `mode` and `model` have their id as the default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub category: Option<String>,
    /// What can be chosen. Without this, the option is a boolean.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<Choice>,
    /// The value at first, which need not be among `values` and may be `${env.NAME}`. The default is the first, or false.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Value>,
    /// Offer the option only while the option `model` has one of these values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub for_models: Vec<String>,
    /// Offer the option only if the params of `initialize` fit this pattern.
    #[serde(default, skip_serializing_if = "is_default")]
    pub for_client: Option<Value>,
    /// Offer `mode` through `modes` and `session/set_mode`, or `model` through `models` and `session/set_model`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub legacy: Option<Legacy>,
}

/// One value of an option.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Choice", deny_unknown_fields)]
pub struct Choice {
    /// The value.
    pub value: String,
    /// The label. The default is the value.
    pub name: Option<String>,
}

shorthand!(Choice."value");

/// Whether the older way to offer an option stands beside the config option.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Legacy {
    /// Both ways, with one value.
    Also,
    /// Only the older way.
    Only,
}

pub(super) fn check_options(options: &[ConfigOption]) -> Result<(), String> {
    let is_model = |name: &String| {
        let mut models = options.iter().filter(|option| option.id == MODEL);
        models.any(|model| model.default.is_some() || model.values.iter().any(|choice| choice.value == *name))
    };
    for option in options {
        let mut references = Vec::new();
        option.default.iter().for_each(|default| template::references(default, &mut references));
        let has_type =
            |default: &Value| if option.values.is_empty() { default.is_boolean() } else { default.is_string() };
        let fault = if option.legacy.is_some() && (![MODE, MODEL].contains(&&*option.id) || option.values.is_empty()) {
            "`legacy` is for the options `mode` and `model`, with `values`".into()
        } else if !option.default.iter().all(has_type) {
            "`default` is text if the option has `values`, and otherwise true or false".into()
        } else if references.iter().any(|name| !name.starts_with("env.")) {
            "`default` can only refer to `${env.NAME}`".into()
        } else if option.id == MODEL && !option.for_models.is_empty() {
            "it cannot depend on itself".into()
        } else if let Some(unknown) = option.for_models.iter().find(|name| !is_model(name)) {
            format!("`{unknown}` is not a value of the option `model`")
        } else if let Some(Err(cause)) = option.for_client.as_ref().map(check_pattern) {
            cause.to_string()
        } else {
            continue;
        };
        return Err(format!("the option `{}`: {fault}", option.id));
    }
    Ok(())
}
