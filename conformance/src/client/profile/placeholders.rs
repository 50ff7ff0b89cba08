//! `{agent}`, `{prompt}` and the other placeholders in a profile.

use std::{path::Path, sync::LazyLock};

use acp_fake_agent::scenario::nearest;
use regex::{Captures, Regex};

const NAMES: [&str; 8] = ["agent", "prompt", "session", "home", "cwd", "profile_dir", "runner", "protocol"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\{([a-zA-Z_]+)\}").expect("the pattern is valid"));

/// The value of each of [`NAMES`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Placeholders {
    pub agent: String,
    pub prompt: String,
    pub session: String,
    pub home: String,
    pub cwd: String,
    pub profile_dir: String,
    pub runner: String,
    pub protocol: String,
}

impl Placeholders {
    fn get(&self, name: &str) -> Option<&str> {
        let values = [
            &self.agent,
            &self.prompt,
            &self.session,
            &self.home,
            &self.cwd,
            &self.profile_dir,
            &self.runner,
            &self.protocol,
        ];
        NAMES.iter().position(|known| *known == name).map(|at| values[at].as_str())
    }

    /// Fills in one pass, so that a value is never taken for a placeholder. A shell's `${name}` is left alone.
    pub fn fill(&self, text: &str) -> String {
        let value =
            |found: &Captures| self.get(&found[2]).filter(|_| found[1].is_empty()).unwrap_or(&found[0]).to_owned();
        PLACEHOLDER.replace_all(text, value).into_owned()
    }

    /// Fills a command's words. A value that a shell would interpret is not put into a shell's script.
    pub fn fill_command(&self, words: &[String]) -> Result<Vec<String>, String> {
        let is_shell = |word: &String| {
            Path::new(word)
                .file_name()
                .is_some_and(|name| ["sh", "bash", "dash", "zsh", "ksh", "fish"].iter().any(|s| name == *s))
        };
        let after_shell = words.iter().skip_while(|word| !is_shell(word));
        let script = after_shell.skip_while(|word| !(word.starts_with('-') && word.ends_with('c'))).nth(1);
        for found in script.into_iter().flat_map(|script| PLACEHOLDER.captures_iter(script)) {
            if self.get(&found[2]).is_some_and(|value| !is_plain(value)) && found[1].is_empty() {
                let name = &found[0];
                return Err(format!(
                    "{name} is not safe inside a shell's script here; pass it as an argument: sh -c '… \"$1\"' sh {name}"
                ));
            }
        }
        Ok(words.iter().map(|word| self.fill(word)).collect())
    }
}

/// Whether `text` is one word to any shell, and needs no escapes in JSON or TOML.
pub(crate) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c))
}

/// Catches a mistyped placeholder. Other words in braces are the client's own.
pub(super) fn check(text: &str) -> Result<(), String> {
    for found in PLACEHOLDER.captures_iter(text).filter(|found| found[1].is_empty() && !NAMES.contains(&&found[2])) {
        let typed = found[2].to_lowercase();
        if let Some(meant) = nearest(&typed, NAMES).filter(|meant| meant.len() > 4) {
            let all = NAMES.map(|name| format!("{{{name}}}")).join(", ");
            return Err(format!("{} is not a placeholder. Did you mean {{{meant}}}? They are: {all}", &found[0]));
        }
    }
    Ok(())
}
