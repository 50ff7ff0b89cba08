//! Whether each write reaches a Node and a Python client as one read, beside three busy loops for each core.

use std::{
    fs,
    path::Path,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use acp_fake_agent::trace::{Event, Reader};

const TRIALS: usize = 1000;
const CLIENT: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}
{"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":"/","mcpServers":[]}}
{"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"sessionId":"session-1","prompt":[]}}
"#;
/// A name, the steps of one trial, and how many writes they make.
const KINDS: [(&str, &str, usize); 3] = [
    ("together", "together: [say: one, say: two, idle]", 1),
    ("together, 30 KB", "together: [say: '${pad.30000}', say: two]", 1),
    ("split in a character", "split: {inside: €, steps: [say: 5 €]}", 2),
];

/// Where each piece ends.
fn ends(sizes: impl Iterator<Item = usize>) -> Vec<usize> {
    sizes
        .scan(0, |end, size| {
            *end += size;
            Some(*end)
        })
        .collect()
}

/// The trials in which the reader's reads began and ended exactly where the writes did.
fn exact_trials([program, reader]: [&str; 2], steps: &str, writes: usize) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let scenario = format!("steps: [expect, repeat: {{times: {TRIALS}, steps: [{steps}]}}, exit: 0]");
    fs::write(folder.path().join("scenario.yaml"), scenario).unwrap();
    let mut command = Command::new(program);
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers").join(reader)).arg(CLIENT);
    command.args([env!("CARGO_BIN_EXE_acp-fake-agent"), "--scenario=scenario.yaml", "--trace=trace.jsonl"]);
    let printed = String::from_utf8(command.current_dir(&folder).output().unwrap().stdout).unwrap();

    let trace = fs::read(folder.path().join("trace.jsonl")).unwrap();
    let written = ends(Reader::new(&trace[..]).filter_map(|record| match record.unwrap().event {
        Event::Write { data, .. } => Some(data.0.len()),
        _ => None,
    }));
    let read = ends(printed.lines().map(|size| size.parse().unwrap()));
    assert_eq!(written.len(), 2 + TRIALS * writes);
    let trials = written[1..].windows(writes + 1).step_by(writes);
    trials.filter(|&trial| read.binary_search(&trial[0]).is_ok_and(|at| read[at..].starts_with(trial))).count()
}

fn main() {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..3 * thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let measured = scope.spawn(|| {
            for reader in [["node", "reader.mjs"], ["python3", "reader.py"]] {
                for (name, steps, writes) in KINDS {
                    println!("{:<8}{name:<22}{} of {TRIALS}", reader[0], exact_trials(reader, steps, writes));
                }
            }
        });
        let outcome = measured.join();
        done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}
