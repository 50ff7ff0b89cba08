//! `acp-conformance schema` and `completions`.

use std::io::{self, Write};

use acp_fake_agent::scenario::{Scenario, json_schema};
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use serde_json::{Value, json};

use crate::{client::profile::Profile, judge, report::baseline::Baseline};

pub(super) const SCHEMA_EXAMPLES: &str = "\
Example:
  acp-conformance schema scenario > scenario.schema.json

Editors that use yaml-language-server take it from a first line such as
  # yaml-language-server: $schema=../scenario.schema.json";

pub(super) const COMPLETION_EXAMPLES: &str = "\
Examples:
  source <(acp-conformance completions bash)
  acp-conformance completions fish > ~/.config/fish/completions/acp-conformance.fish";

/// A file that users edit.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Format {
    Scenario,
    Profile,
    Baseline,
}

pub(super) fn schema(format: Format) -> io::Result<u8> {
    let mut schema = match format {
        Format::Scenario => json_schema::<Scenario>(),
        Format::Profile => json_schema::<Profile>(),
        Format::Baseline => json_schema::<Baseline>(),
    };
    let rules: Vec<_> = judge::rules().map(|rule| json!(rule.id)).chain([Value::Null]).collect();
    for definition in schema["definitions"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if let Some(rule) = definition.pointer_mut("/properties/rule") {
            rule["enum"] = json!(rules);
        }
    }
    emit(format!("{schema:#}\n").as_bytes())
}

pub(super) fn completions(shell: Shell) -> io::Result<u8> {
    // The generators would offer hidden subcommands too.
    let all = super::Cli::command();
    let visible = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("acp-conformance").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, all.get_name(), &mut script);
    emit(&script)
}

fn emit(bytes: &[u8]) -> io::Result<u8> {
    match io::stdout().write_all(bytes) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause),
        _ => Ok(0),
    }
}
