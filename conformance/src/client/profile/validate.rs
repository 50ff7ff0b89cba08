//! Refuses a profile that could not work, could reach a real agent, or would make verdicts depend on timing.

use std::path::{Component, Path};

use super::{Delivery, Profile, placeholders};

impl Profile {
    /// Checks that the client can be launched, and that it will be given the fake agent. The error names the key.
    pub fn validate(&self) -> Result<(), String> {
        let by_commands = |delivery: &Delivery| matches!(delivery, Delivery::Command(_) | Delivery::Signal(_));
        if self.command.is_empty() && !(self.actions.prompt.is_some() && self.actions.all().all(by_commands)) {
            let choices = "give its command after `--`, or `command` in a profile, or --client reference";
            return Err(format!("there is no client to run: {choices}"));
        }
        let at = |key: &str, outcome: Result<(), String>| outcome.map_err(|cause| format!("{key}: {cause}"));
        at("command", self.command.iter().try_for_each(|word| placeholders::check(word)))?;
        at("setup", self.setup.iter().try_for_each(|words| command(words)))?;
        at("teardown", self.teardown.iter().try_for_each(|words| command(words)))?;
        for (name, value) in &self.env {
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            at("env", require(is_name, &format!("{name:?} cannot be the name of a variable")))?;
            at(&format!("env.{name}"), placeholders::check(value))?;
        }
        for path in self.files.keys() {
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            let fault = format!("{path:?} must be relative to the scratch home, with no `.`, `..` or `~`");
            at("files", require(is_inside && !path.is_empty() && !path.starts_with("~/"), &fault))?;
        }
        let is_name = |name: &String| !["", ".", ".."].contains(&name.as_str()) && !name.contains('/');
        at("agent_name", require(self.agent_name.as_ref().is_none_or(is_name), "write a command's name, with no `/`"))?;
        at("terminal", require(!self.terminal || !self.command.is_empty(), "only `command` runs on a terminal"))?;
        for (key, text) in [("ready_text", &self.ready_text), ("permission_text", &self.permission_text)] {
            at(key, require(text.as_ref().is_none_or(|text| !text.trim().is_empty()), "blank text cannot be seen"))?;
        }
        for (key, delivery) in self.actions.named() {
            at(&format!("actions.{key}"), self.check_delivery(key, delivery))?;
        }
        require(
            self.agent_name.is_some() || self.texts().any(|text| text.contains("{agent}")),
            "nothing tells the client where the fake agent is, so it might start a real one. Put {agent} in its command, \
             or in a profile's `env` or `files`, or set `agent_name`",
        )
    }

    fn check_delivery(&self, key: &str, delivery: &Delivery) -> Result<(), String> {
        let fault = match (key, delivery) {
            (_, Delivery::Command(words)) => return command(words),
            (_, Delivery::Driver) if !self.is_driver() => "this is `driver`, so `actions.prompt` must be too",
            (_, Delivery::Driver) if self.terminal || self.command_carries_prompt() => {
                "a driver takes its prompts on stdin: it has no `terminal`, and no {prompt} in its command"
            }
            ("prompt", Delivery::Signal(_)) => "a signal carries no text. Use one of: driver, command, line, keys",
            (_, Delivery::Keys(_)) if !self.terminal => "`keys` need `terminal: true`; without a terminal, use `line`",
            ("prompt", Delivery::Keys(_)) if self.ready_text.is_none() => {
                "keys that come too early are lost: set `ready_text` to what the client shows when it takes a prompt"
            }
            ("allow" | "deny", Delivery::Keys(_)) if self.permission_text.is_none() => {
                "keys that come too early are lost: set `permission_text` to what the client shows when it asks"
            }
            _ => return delivery.texts().iter().try_for_each(|text| placeholders::check(text)),
        };
        Err(fault.into())
    }
}

fn command(words: &[String]) -> Result<(), String> {
    require(!words.is_empty(), "a command has no words")?;
    words.iter().try_for_each(|word| placeholders::check(word))
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| fault.into())
}
