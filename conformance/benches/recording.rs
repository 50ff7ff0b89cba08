//! What recording adds to a round trip, and the time and memory of `check`, `show` and `import`. It needs Linux, and
//! 1 GB in the temporary folder. `cargo bench --bench recording -- 100` takes 100 MB as the large size.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, BufWriter, Write},
    path::Path,
    process::{Command, ExitCode, Stdio},
    time::Instant,
};

use acp_fake_agent::trace::{Bytes, Event, FORMAT, Record};
use rustix::time::{ClockId, clock_gettime};
use serde_json::{Value, json};

/// With this set, the benchmark is `acp-conformance`, and ends by printing its CPU time and peak memory.
const MEASURED: &str = "ACP_BENCH_MEASURED";
const MOST_ADDED_MS: f64 = 0.2;
const MOST_MEGABYTES: f64 = 100.0;
/// Ten times the input may take this many times as long.
const MOST_GROWTH: f64 = 14.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    LongTurns,
    SmallTurns,
    ManySessions,
    /// Each is killed, so that nothing marks its end.
    ManyLaunches,
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn initialize() -> Value {
    request(0, "initialize", json!({"protocolVersion": 1, "clientInfo": {"name": "bench", "version": "1"}}))
}

fn new_session(id: u64) -> Value {
    request(id, "session/new", json!({"cwd": "/", "mcpServers": []}))
}

fn prompt(id: u64, session: &str) -> Value {
    request(
        id,
        "session/prompt",
        json!({"sessionId": session, "prompt": [{"type": "text", "text": format!("step {id}")}]}),
    )
}

struct Tape {
    file: BufWriter<File>,
    bytes: usize,
    t: u64,
    pid: u32,
}

impl Tape {
    fn event(&mut self, event: Event) {
        self.t += 1_000_000;
        let line = serde_json::to_string(&Record { t: self.t, pid: self.pid, event }).unwrap();
        self.bytes += line.len() + 1;
        writeln!(self.file, "{line}").unwrap();
    }

    fn exchange(&mut self, request: Value, updates: impl Iterator<Item = String>, result: Value) {
        self.event(Event::Read(Bytes(format!("{request}\n").into())));
        for frame in updates.chain([json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()]) {
            self.event(Event::Write { data: Bytes((frame + "\n").into()), line: 0, burst: false });
        }
    }
}

fn generate(path: &Path, shape: Shape, bytes: usize) {
    let mut tape = Tape { file: BufWriter::new(File::create(path).unwrap()), bytes: 0, t: 0, pid: 0 };
    let (chunks, mut session) = (if shape == Shape::LongTurns { bytes / 900 } else { 5 }, String::new());
    for turn in 1.. {
        if turn == 1 || shape == Shape::ManyLaunches {
            tape.pid += 1;
            tape.event(Event::Start { format: FORMAT, scenario: None, wake: None });
            tape.exchange(initialize(), None.into_iter(), json!({"protocolVersion": 1}));
        }
        if turn == 1 || matches!(shape, Shape::ManyLaunches | Shape::ManySessions) {
            session = format!("session-{turn}");
            tape.exchange(new_session(turn * 2), None.into_iter(), json!({"sessionId": session}));
        }
        let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "@ "}});
        let chunk =
            json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": session, "update": update}});
        let chunk = chunk.to_string();
        let updates = (0..chunks).map(|number| chunk.replace('@', &number.to_string()));
        tape.exchange(prompt(turn * 2 + 1, &session), updates, json!({"stopReason": "end_turn"}));
        if tape.bytes >= bytes {
            return tape.file.flush().unwrap();
        }
    }
}

/// CPU seconds for each GB of the trace, and peak megabytes.
fn measure(args: &[&str], trace: &Path, shape: Shape) -> (f64, f64) {
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command.env(MEASURED, "").args(args).arg(trace).stdout(Stdio::null()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{args:?} on {shape:?}: {printed}");
    let (seconds, megabytes): (f64, f64) = serde_json::from_str(&printed).unwrap();
    let size = fs::metadata(trace).unwrap().len() as f64 / 1e6;
    println!("{:<8}{:<14}{size:>8.1} MB {seconds:>8.2} s CPU {megabytes:>7.1} MB peak", args[0], format!("{shape:?}"));
    (seconds / size * 1e3, megabytes)
}

/// The median and the 99th percentile of a turn with one chunk, in milliseconds.
fn round_trip(prefix: &[&str]) -> (f64, f64) {
    let runner = env!("CARGO_BIN_EXE_acp-conformance");
    let mut command = Command::new(runner);
    command.args(prefix).args(prefix.first().map(|_| runner)).arg("agent");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut exchange = |frame: Value, lines: usize| {
        let line = format!("{frame}\n");
        let start = Instant::now();
        stdin.write_all(line.as_bytes()).unwrap();
        stdout.nth(lines - 1).unwrap().unwrap();
        start.elapsed().as_secs_f64() * 1e3
    };
    exchange(initialize(), 1);
    exchange(new_session(1), 1);
    let mut times: Vec<_> = (2..5002).map(|id| exchange(prompt(id, "session-1"), 2)).collect();
    drop(stdin);
    child.wait().unwrap();
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2], times[times.len() * 99 / 100])
}

fn be_measured() -> ExitCode {
    let code = acp_conformance::cli::main();
    let (time, status) = (clock_gettime(ClockId::ProcessCPUTime), fs::read_to_string("/proc/self/status").unwrap());
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
    eprint!("{}", json!([time.tv_sec as f64 + time.tv_nsec as f64 / 1e9, peak.unwrap() * 1024.0 / 1e6]));
    code
}

fn main() -> ExitCode {
    if env::var_os(MEASURED).is_some() {
        return be_measured();
    }
    let large = env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1000_usize) * 1_000_000;
    let folder = tempfile::tempdir().unwrap();
    let (trace, mut missed) = (folder.path().join("trace.jsonl"), Vec::new());

    let (direct, recorded) = (round_trip(&[]), round_trip(&["record", "--out", trace.to_str().unwrap(), "--"]));
    for (name, (median, tail)) in [("direct", direct), ("recorded", recorded)] {
        println!("round trip, {name:<9} median {median:.3} ms, 99th percentile {tail:.3} ms");
    }
    println!("recording adds {:.3} ms\n", recorded.0 - direct.0);
    missed.extend((recorded.0 - direct.0 >= MOST_ADDED_MS).then(|| "recording's round trip".to_owned()));

    let out = format!("--out={}", folder.path().join("scenario.yaml").display());
    let all = [Shape::LongTurns, Shape::SmallTurns, Shape::ManySessions, Shape::ManyLaunches];
    let commands: [(&[&str], &[Shape], usize); 3] =
        [(&["check"], &all, large), (&["show"], &all[..2], large / 10), (&["import", &out], &all[..2], large / 100)];
    for (args, shapes, size) in commands {
        for &shape in shapes {
            let [(small, _), (large, peak)] = [size / 10, size].map(|size| {
                generate(&trace, shape, size);
                measure(args, &trace, shape)
            });
            // A scenario is as long as its recording, so `import` holds it all.
            let is_bounded = peak < MOST_MEGABYTES || args[0] == "import";
            missed.extend(
                (!is_bounded || large / small * 10.0 > MOST_GROWTH).then(|| format!("{} on {shape:?}", args[0])),
            );
        }
    }
    missed.iter().for_each(|target| println!("missed: {target}"));
    ExitCode::from(u8::from(!missed.is_empty()))
}
