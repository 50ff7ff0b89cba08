//! Each replacement in `docs/migrate.md` does what the switch did, and the plain agent does not.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::project::{Project, RUNNER, repository};

/// The two cells of each row of the table under a heading.
fn rows(heading: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(repository().join("docs/migrate.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix("` |")?.split_once(" | `"));
    cells.map(|(name, text)| (name.replace('`', ""), text.to_owned())).collect()
}

#[test]
fn each_variable_is_its_flag() {
    let (project, rows) = (Project::new(), rows("Variables"));
    assert_eq!(rows.len(), 6);
    let print = |variable: Option<(&str, &str)>, flags: &str| {
        let mut command = project.command(RUNNER);
        command.env("FAKE_ACP_SESSION_BUSY_PROMPTS", "1").envs(variable);
        command.args(["agent", "--print"]).args(flags.split_whitespace()).assert().success().get_output().stdout.clone()
    };
    for (variable, flags) in rows {
        assert_eq!(print(variable.split_once('='), ""), print(None, &flags), "{variable}");
        assert_ne!(print(None, ""), print(None, &flags), "{variable}");
    }
}

struct Agent {
    child: Child,
    lines: BufReader<ChildStdout>,
    cwd: String,
}

impl Agent {
    fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = Command::new(RUNNER);
        command.arg("agent").args(args).current_dir(project.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap());
        Self { child, lines, cwd: project.path("").display().to_string() }
    }

    fn write(&mut self, frame: Value) {
        let _ = self.child.stdin.as_mut().unwrap().write_all(format!("{frame}\n").as_bytes());
    }

    /// Sends a request for the first session, with the method as its id.
    fn send(&mut self, method: &str, mut params: Value) {
        (params["sessionId"], params["cwd"], params["mcpServers"]) =
            ("session-1".into(), self.cwd.clone().into(), json!([]));
        self.write(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
    }

    /// What the agent says up to its answer to a method. Its own requests get the answer `cancelled`.
    fn until(&mut self, method: &str) -> String {
        let mut said = String::new();
        loop {
            let start = said.len();
            if self.lines.read_line(&mut said).unwrap() == 0 {
                return format!("{said}exit {:?}", self.child.wait().unwrap().code());
            }
            let frame: Value = serde_json::from_str(&said[start..]).unwrap();
            if frame["id"] == method {
                return said;
            } else if frame["method"].is_string() && !frame["id"].is_null() {
                self.write(
                    json!({"jsonrpc": "2.0", "id": frame["id"], "result": {"outcome": {"outcome": "cancelled"}}}),
                );
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> String {
        self.send(method, params);
        self.until(method)
    }

    /// All that the agent has to say for now.
    fn rest(&mut self) -> String {
        self.call("_mark", json!({}))
    }

    fn initialize(&mut self) -> String {
        self.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {"fs": {"writeTextFile": true}}}))
    }

    fn open(&mut self) -> String {
        self.initialize() + &self.call("session/new", json!({}))
    }

    fn in_session(&mut self, method: &str, params: Value) -> String {
        self.open() + &self.call(method, params)
    }

    fn prompt(&mut self, text: &str) -> String {
        self.in_session("session/prompt", json!({"prompt": [{"type": "text", "text": text}]}))
    }

    /// What a cancel gets once a prompt has been left open, if it has.
    fn cancel_a_hang(&mut self) -> Option<String> {
        self.open();
        self.send("session/prompt", json!({"prompt": [{"type": "text", "text": "hang"}]}));
        let is_open = !self.rest().contains("stopReason");
        self.write(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": "session-1"}}));
        is_open.then(|| self.rest())
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

fn takes_time(work: impl FnOnce() -> String) -> bool {
    let start = Instant::now();
    work().contains("result") && start.elapsed() >= Duration::from_millis(200)
}

fn behaves_as(switch: &str, agent: &mut Agent) -> bool {
    let has = |said: String, parts: &[&str]| parts.iter().all(|part| said.contains(part));
    let option = |id: &str| json!({"configId": id, "value": "fake-small"});
    match switch {
        "HANG_INITIALIZE" => {
            agent.send("initialize", json!({"protocolVersion": 1}));
            !agent.rest().contains("protocolVersion")
        }
        "AUTH_METHODS" => {
            has(agent.open(), &["-32000"])
                && has(
                    agent.call("authenticate", json!({"methodId": "key"})) + &agent.call("session/new", json!({})),
                    &["session-1"],
                )
        }
        "AUTH_OPTIONAL" => has(agent.open(), &[r#""id":"key""#, "session-1"]),
        "A failing authenticate" => has(agent.in_session("authenticate", json!({"methodId": "key"})), &["no key"]),
        "SESSION_NEW_ERROR" => has(agent.open(), &["no room"]),
        "EXIT_ON_SESSION_NEW" => has(agent.open(), &["exit Some(3)"]),
        "SESSION_NEW_DELAY_MS" => takes_time(|| agent.open()),
        "UPDATES_WITH_SESSION_RESPONSE" => {
            agent.open();
            has(String::from_utf8_lossy(agent.lines.buffer()).into(), &["session-1", "early", "stale"])
        }
        "LOAD_SESSION unset" => has(agent.in_session("session/load", json!({})), &[r#""loadSession":false"#, "-32601"]),
        "FAIL_LOAD" => has(agent.in_session("session/load", json!({})), &["cannot load"]),
        "USAGE_ON_LOAD" => {
            has(agent.in_session("session/load", json!({})), &[r#""session-1","update":{"sessionUpdate":"usage"#])
        }
        "USAGE_SESSION_ID" => {
            has(agent.in_session("session/load", json!({})), &[r#""other","update":{"sessionUpdate":"usage"#])
        }
        "A failing session/resume" => has(agent.in_session("session/resume", json!({})), &["cannot resume"]),
        "FORK_SESSION with FORK_REUSE_SOURCE_ID" => {
            has(agent.in_session("session/fork", json!({})), &[r#""fork":{}"#, r#""result":{"sessionId":"session-1"}"#])
        }
        "MODEL_CONFIG unset" => !agent.open().contains("configOptions"),
        "THOUGHT_LEVEL_CONFIG and other options" => {
            let choice = json!({"configId": "model", "value": "b"});
            !has(agent.open(), &["thought_level"])
                && has(agent.call("session/set_config_option", choice), &["thought_level"])
        }
        "CURSOR_PARAMETERIZED_MODELS" => {
            let is_joined = has(agent.open(), &["joined"]);
            agent.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {"_meta": {"picker": true}}}));
            is_joined && has(agent.call("session/new", json!({})), &["split"])
        }
        "MODELS_FIELD" => {
            has(agent.in_session("session/set_model", json!({"modelId": "b"})), &["availableModels", r#""result":{}"#])
        }
        "FORK_SESSION" => has(agent.in_session("session/fork", json!({})), &[r#""result":{"sessionId":"session-2""#]),
        "A keyword that echoes the model" => has(agent.prompt("echo-model"), &["model:fake-large"]),
        "SET_CONFIG_MODEL_ERROR" => has(agent.in_session("session/set_config_option", option("model")), &["no model"]),
        "ACCEPT_NATIVE_REASONING" => {
            !agent.in_session("session/set_config_option", option("reasoning_effort")).contains("error")
        }
        "PROMPT_ERROR" => has(agent.prompt("hello"), &["no turn"]),
        "COMPACT_STOP_REASON" => has(agent.prompt("/compact"), &["refusal"]),
        "IGNORE_CANCEL" => agent.cancel_a_hang().is_some_and(|said| !said.contains("stopReason")),
        "A process that ignores SIGTERM" => {
            agent.open();
            kill_process(Pid::from_child(&agent.child), Signal::TERM).unwrap();
            // The first answer may overtake the signal.
            !(agent.rest() + &agent.rest() + &agent.rest()).contains("exit")
        }
        "Output after the turn" => !agent.prompt("hello").contains("late") && has(agent.rest(), &["late"]),
        "The keyword hang" => agent.cancel_a_hang().is_some_and(|said| said.contains("cancelled")),
        "The keyword die" => has(agent.prompt("now die"), &["exit Some(7)"]),
        "The keyword slow" => takes_time(|| agent.prompt("slow")),
        "The keyword request-permission" => has(agent.prompt("request-permission"), &["permission:cancelled"]),
        "The keyword write-file" => has(agent.prompt("write-file"), &["fs/write_text_file", "end_turn"]),
        _ => panic!("no test for the row `{switch}`"),
    }
}

#[test]
fn each_scenario_does_what_its_switch_did() {
    let (project, rows) = (Project::new(), rows("Switches"));
    assert!(rows.len() > 25);
    for (switch, scenario) in rows {
        project.write("row.yaml", scenario);
        assert!(behaves_as(&switch, &mut Agent::start(&project, &["--scenario=row.yaml"])), "{switch}");
        // A loaded machine can make the plain agent slow too, and late to get a signal.
        let rests_on_time = ["DELAY", "slow", "SIGTERM"].iter().any(|word| switch.contains(word));
        assert!(rests_on_time || !behaves_as(&switch, &mut Agent::start(&project, &[])), "the plain agent: {switch}");
    }
}
