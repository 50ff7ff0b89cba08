//! The `mcp` step, against servers that these tests start.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener},
    process::Command,
    thread,
};

use serde_json::{Value, json};

use crate::control::{Peer, Test};

/// It lists its tools in two pages, and answers a call with its variable and its folder.
const STDIO_SERVER: &str = r#"
reply() { id=${line#*\"id\":}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$1}"; }
touch started
while read -r line; do
    case $line in
    *'"initialize"'*) reply '{"capabilities":{"tools":{}}}' ;;
    *cursor*) reply '{"tools":[{"name":"two"}]}' ;;
    *tools/list*) reply '{"tools":[{"name":"one"}],"nextCursor":"2"}' ;;
    *tools/call*) reply "{\"content\":[{\"type\":\"text\",\"text\":\"$WORD\"}]}" ;;
    esac
done"#;

struct Session {
    test: Test,
    _client: Peer,
    folder: tempfile::TempDir,
}

impl Session {
    fn open(is_allowed: bool, servers: Value) -> Self {
        let (mut test, folder) =
            (Test::start(json!({"mcp_servers": is_allowed, "unmasked": true})), tempfile::tempdir().unwrap());
        let mut client = Peer::spawn(&mut Command::new(test.path()));
        client.write(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}));
        let params = json!({"cwd": folder.path(), "mcpServers": servers});
        client.write(json!({"jsonrpc": "2.0", "id": 2, "method": "session/new", "params": params}));
        test.next("session/new");
        Self { test, _client: client, folder }
    }

    fn ask(&mut self, step: Value) -> Value {
        self.test.ask(json!({"op": "run", "steps": [{"mcp": step}]}))["answers"][0].clone()
    }
}

fn stdio(name: &str, command: &str) -> Value {
    json!({"name": name, "command": command, "args": ["-c", STDIO_SERVER], "env": [{"name": "WORD", "value": "given"}]})
}

#[test]
fn a_stdio_server_is_started_as_described_only_if_the_test_allows_it() {
    let mut session = Session::open(false, json!([stdio("own", "/bin/sh")]));
    assert!(session.test.fail(json!({"op": "run", "steps": [{"mcp": {}}]})).contains("needs the option --mcp-servers"));
    assert!(!session.folder.path().join("started").exists());

    let mut session = Session::open(true, json!([stdio("own", "/bin/sh")]));
    assert_eq!(session.ask(json!({})), json!({"result": {"own": {"tools": [{"name": "one"}, {"name": "two"}]}}}));
    assert!(session.folder.path().join("started").exists());
    assert_eq!(session.ask(json!({"server": "own", "call": "one"}))["result"]["content"][0]["text"], "given");
}

#[test]
fn a_server_that_cannot_be_reached_is_an_error_with_its_name_and_the_cause() {
    let mut session = Session::open(true, json!([stdio("missing", "/no/such/server"), stdio("quits", "true")]));
    for (name, cause) in [("missing", "cannot start"), ("quits", "exited before"), ("other", "no such MCP server")] {
        let error = session.ask(json!({"server": name}))["error"].take();
        assert!(error["server"] == name && error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(session.ask(json!({}))["error"]["server"], "missing");
}

#[test]
fn an_http_server_gets_the_clients_headers_and_may_answer_in_a_stream() {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let responses = [
        "200 OK\r\nMcp-Session-Id: s1\r\nConnection: close\r\n\r\n{\"id\":1,\"result\":{\"protocolVersion\":\"v\"}}",
        "202 Accepted\r\nConnection: close\r\n\r\n",
        "200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\ndata: {\"method\":\"log\"}\n\ndata: {\"id\":2,\ndata: \"result\":{\"done\":true}}\n\n",
        "405 No\r\nConnection: close\r\n\r\n",
        "307 Moved\r\nLocation: /elsewhere\r\nConnection: close\r\n\r\n",
    ];
    let server = thread::spawn(move || {
        responses.map(|response| {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut request = String::new();
            while stream.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            stream.get_mut().write_all(format!("HTTP/1.1 {response}").as_bytes()).unwrap();
            request
        })
    });
    let headers = json!([{"name": "Authorization", "value": "Bearer abc"}]);
    let mut session = Session::open(true, json!([{"type": "http", "name": "web", "url": url, "headers": headers}]));
    let call = json!({"server": "web", "call": "delegate", "arguments": {"to": "${session}"}});
    assert_eq!(session.ask(call.clone()), json!({"result": {"done": true}}));
    assert!(session.ask(call)["error"]["message"].as_str().unwrap().contains("307"));
    let requests = server.join().unwrap();
    for part in ["Bearer abc", "mcp-session-id: s1", "mcp-protocol-version: v", r#""arguments":{"to":"session-1"}"#] {
        assert!(requests[2].contains(part), "{}", requests[2]);
    }
    assert!(requests[3].starts_with("DELETE /mcp"));
}
