//! A project with four scenarios of its own and `tests/switchable-client.sh`, whose faults are switched by files.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

pub const CLIENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/switchable-client.sh");
/// What the faulty client breaks in `own/risky` and `own/risky-too`.
pub const RULE: &str = "stdio/only-acp-on-stdin";
pub const TURN: &str = "steps: [{expect: session/prompt}, {together: [{say: hi}, end_turn]}]\n";

pub fn project() -> Project {
    let project = Project::new();
    project
        .write("client.yaml", json!({"command": ["sh", CLIENT, "{agent}", "{prompt}"]}).to_string())
        .write("own/plain.yaml", TURN)
        .write("own/reads.yaml", format!("needs: [{{capability: fs.readTextFile}}]\n{TURN}"))
        .write("own/risky.yaml", format!("prompt: RISKY\n{TURN}"))
        .write("own/risky-too.yaml", format!("prompt: RISKY\n{TURN}"));
    project
}

impl Project {
    pub fn switch(&self, name: &str, on: bool) -> &Self {
        match on {
            true => drop(self.write(name, "starting up\n")),
            false => fs::remove_file(self.path(name)).unwrap(),
        }
        self
    }

    /// `run` with the project's client. `args` are split at spaces.
    #[track_caller]
    pub fn judge(&self, args: &str, code: i32) -> String {
        self.run(&["run", "--client=client.yaml"].into_iter().chain(args.split(' ')).collect::<Vec<_>>(), code)
    }

    /// Each scenario's status in a JSON report.
    pub fn statuses(&self, report: &str) -> Value {
        let status = |result: &Value| (result["scenario"].as_str().unwrap().to_owned(), result["status"].clone());
        Value::Object(self.json(report)["results"].as_array().unwrap().iter().map(status).collect())
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
