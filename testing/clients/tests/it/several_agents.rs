//! A client may run several agents, and the script plays in each. None of that is held against it.

use acp_conformance::judge::Status;
use serde_json::{Value, json};

use crate::{
    legal::passes,
    trial::{self, HOST},
};

fn initialize() -> Value {
    let params = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
}

#[test]
fn a_client_may_start_an_agent_only_to_read_its_capabilities() {
    let script = format!(r#"echo '{}' | "$1" > /dev/null; exec "$0" "$1""#, initialize());
    let profile = trial::wrapped_host(&script, json!({}));
    assert!(passes(&profile, &["busy/dialect-copilot"]).contains("busy/dialect-copilot"));
}

#[test]
fn a_client_may_keep_a_spare_agent_that_it_starts_after_the_real_one() {
    // The spare is started on the first report, and has its answer before that is passed on.
    let script = format!(
        r#""$0" "$1" | {{ read -r line; mkfifo "$HOME/in" "$HOME/out"; "$1" < "$HOME/in" > "$HOME/out" &
            exec 3> "$HOME/in" 4< "$HOME/out"; echo '{}' >&3; read -r _ <&4
            printf '%s\n' "$line"; cat; exec 3>&-; cat <&4 > /dev/null; wait; }}"#,
        initialize()
    );
    let profile = trial::wrapped_host(&script, json!({}));
    assert!(passes(&profile, &["framing/split-handshake"]).contains("framing/split-handshake"));
}

#[test]
fn a_client_may_start_an_agent_for_each_prompt() {
    let prompt = json!({"command": [HOST, "{agent}", "--prompt", "{prompt}"]});
    let profile = json!({"actions": {"prompt": prompt, "new_session": {"command": ["true"]}}});
    for (scenario, reason) in [
        ("busy/dialect-copilot", "the script began again"),
        ("quiescence/second-session-refused", "leaves the agent when its turn is over"),
    ] {
        let (report, printed) = trial::run(&profile, &[scenario]);
        assert_eq!(report.results[0].status, Status::Skip, "{printed}");
        assert!(report.results[0].reason.as_ref().unwrap().contains(reason), "{printed}");
    }
}
