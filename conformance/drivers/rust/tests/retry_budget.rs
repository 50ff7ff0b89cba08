//! A client on the official SDK, property-tested in process with acp-conformance as a dev-dependency.

use std::{process::Command, time::Duration};

use acp_conformance::{
    explore,
    in_process::{self, Stream},
    profile::{Policy, Retry, Trigger},
    scenario::Span,
};
use agent_client_protocol::{
    Agent, ByteStreams, Client, Error,
    schema::ProtocolVersion,
    v1::{ConnectionTo, schema::*},
};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

const PAUSE: Duration = Duration::from_secs(120);

/// Sends one prompt, and sends it again after a pause while the agent is busy.
async fn prompt(stream: Stream, text: String, mut retries: u32) -> Result<PromptResponse, Error> {
    let (reader, writer) = tokio::io::split(stream);
    let turn = async |agent: ConnectionTo<Agent>| {
        agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
        let session = agent.send_request(NewSessionRequest::new("/")).block_task().await?.session_id;
        let request = PromptRequest::new(session, vec![ContentBlock::Text(TextContent::new(text))]);
        loop {
            match agent.send_request(request.clone()).block_task().await {
                Err(Error { data: Some(data), .. }) if data["reason"] == "session_busy" && retries > 0 => retries -= 1,
                outcome => return outcome,
            }
            tokio::time::sleep(PAUSE).await;
        }
    };
    Client.v1().connect_with(ByteStreams::new(writer.compat_write(), reader.compat()), turn).await
}

/// Holds a client that makes this many retries to a declared budget of two.
fn property(retries: u32) -> Result<(), String> {
    let policy = Policy { retry: Some(Retry::new(2, Trigger::Delay(Span(PAUSE)))), ..Policy::default() };
    let client = in_process::Client::one_prompt(policy, move |stream, text| prompt(stream, text, retries));
    let config = Config { cases: 100, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&explore::busy(client.scope()), |schedule| client.check(&schedule));
    outcome.map_err(|failure| failure.to_string())
}

#[test]
fn the_declared_budget_holds() {
    property(2).unwrap();
}

#[test]
fn a_retry_too_many_or_too_few_is_found() {
    assert!(property(3).unwrap_err().contains("policy/budget"));
    assert!(property(1).unwrap_err().contains("policy/retries"));
}

/// Cargo builds a crate once for a test, with every feature that anyone asks for.
#[test]
fn the_dev_dependency_changes_neither_the_sdk_nor_its_json() {
    let features = |edges: &str| {
        let arguments = ["tree", "--locked", "--offline", "--prefix=none", "--format={p} {f}", "--edges", edges];
        let tree = Command::new(env!("CARGO")).args(arguments).output().unwrap();
        let tree = String::from_utf8(tree.stdout).unwrap();
        let of = |name| tree.lines().find(|line| line.starts_with(name)).unwrap().trim_end_matches(" (*)").to_owned();
        ["agent-client-protocol v", "agent-client-protocol-schema v", "serde_json v"].map(of)
    };
    let ([sdk, schema, json], with_ours) = (features("normal,no-proc-macro"), features("normal,dev,no-proc-macro"));
    assert_eq!([sdk, schema], with_ours[..2]);
    for feature in ["preserve_order", "arbitrary_precision", "unbounded_depth"] {
        assert_eq!(json.contains(feature), with_ours[2].contains(feature), "{feature}");
    }
}
