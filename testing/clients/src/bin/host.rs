//! The host as a process: a driver, or with `--prompt` a one-shot command.

use std::{
    process::{ExitCode, Stdio},
    thread,
};

use acp_conformance::driver::{Command, Report};
use acp_fake_agent::scenario::Span;
use clap::Parser;
use test_clients::host::{self, Design, Flaw, Style};
use tokio::sync::mpsc::unbounded_channel;

#[derive(Parser)]
struct Args {
    agent: String,
    #[arg(long, default_value = "once-after-idle")]
    style: Style,
    #[arg(long)]
    flaw: Option<Flaw>,
    #[arg(long, default_value = "10m")]
    timeout: Span,
    #[arg(long)]
    prompt: Option<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<ExitCode> {
    let args = Args::parse();
    let mut agent = tokio::process::Command::new(&args.agent).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let pipes = agent.stdout.take().zip(agent.stdin.take()).expect("both are piped");
    let ((commands, received), (reports, mut reported)) = (unbounded_channel(), unbounded_channel());

    let one_shot = args.prompt.map(|text| commands.send(Command::Prompt { session: 1, text })).is_some();
    let kept_open = one_shot.then(|| commands.clone());
    thread::spawn(move || {
        let lines = std::io::stdin().lines().map_while(Result::ok);
        lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|command| commands.send(command))
    });
    let design = Design { style: args.style, flaw: args.flaw, timeout: args.timeout.0 };
    tokio::spawn(host::run(design, pipes, (received, reports)));

    while let Some(report) = reported.recv().await {
        match report {
            _ if !one_shot => println!("{}", serde_json::json!(report)),
            Report::Text { text, .. } => println!("{text}"),
            Report::TurnEnd { error: None, .. } => break,
            Report::TurnEnd { error: Some(error), .. } => {
                eprintln!("{error}");
                return Ok(ExitCode::FAILURE);
            }
            _ => {}
        }
    }
    drop(kept_open);
    Ok(ExitCode::SUCCESS)
}
