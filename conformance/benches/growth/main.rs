//! The CPU time and peak memory of each command, on one input and on ten times that. It needs Linux, and 1 GB in the
//! temporary folder. `cargo bench --bench growth -- 100` takes 100 MB as the largest trace.

mod tape;

use std::{
    env, fs,
    path::Path,
    process::{Command, ExitCode, Stdio},
};

use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use self::tape::Shape;

/// With this set, the benchmark is `acp-conformance`, and ends by printing its own CPU time and peak memory.
const MEASURED: &str = "ACP_BENCH_MEASURED";
/// Ten times the input may take this many times as much.
const MOST_GROWTH: f64 = 14.0;

fn be_measured() -> ExitCode {
    let code = acp_conformance::cli::main();
    let (time, status) = (clock_gettime(ClockId::ProcessCPUTime), fs::read_to_string("/proc/self/status").unwrap());
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
    eprint!("{}", json!([time.tv_sec as f64 + time.tv_nsec as f64 / 1e9, peak.unwrap() * 1024.0 / 1e6]));
    code
}

/// CPU seconds and peak megabytes, without those of clients and agents. `line` is split at spaces.
fn measure(folder: &Path, line: &str) -> (f64, f64) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(MEASURED, "").env_remove("LD_LIBRARY_PATH").current_dir(folder).stdout(Stdio::null());
    let output = command.args(line.split(' ')).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{line}: {printed}");
    serde_json::from_str(&printed).unwrap()
}

/// Prints one row, and says whether it grows linearly at most. `prepare` makes an input, and returns the command.
fn row(name: &str, size: usize, prepare: impl Fn(&Path, usize) -> String) -> bool {
    let [small, large] = [size / 10, size].map(|size| {
        let folder = tempfile::tempdir().unwrap();
        measure(folder.path(), &prepare(folder.path(), size))
    });
    println!("| {name} | {size} | {:.3} s, {:.0} MB | {:.2} s, {:.0} MB |", small.0, small.1, large.0, large.1);
    large.0 / small.0 < MOST_GROWTH && large.1 / small.1 < MOST_GROWTH
}

/// One turn with this many chunks, no two alike but for their numbers.
fn write_turn(file: &Path, chunks: usize, then: &str) {
    let word = |number: usize| format!("{number}").replace(['0', '2', '4', '6', '8'], ["a", "b", "c"][number % 3]);
    let says: String = (0..chunks).map(|number| format!("  - say: 'w{}-{number}; '\n", word(number))).collect();
    fs::write(file, format!("steps:\n  - expect\n{says}  - end_turn\n{then}")).unwrap();
}

fn write_suite(folder: &Path, scenarios: usize) {
    fs::create_dir(folder.join("own")).unwrap();
    (0..scenarios).for_each(|number| write_turn(&folder.join(format!("own/{number}.yaml")), 5, ""));
}

fn main() -> ExitCode {
    if env::var_os(MEASURED).is_some() {
        return be_measured();
    }
    let megabytes = env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1000_usize);
    let mut is_linear = true;
    println!("| Command | Size | A tenth of that | That size |\n|---|---|---|---|");
    let all = [Shape::LongTurns, Shape::SmallTurns, Shape::ManySessions, Shape::ManyLaunches];
    for (command, shapes, size) in
        [("check", &all[..], megabytes), ("show", &all[..2], 100), ("import --out=a.yaml", &all[..2], 10)]
    {
        for &shape in shapes {
            is_linear &= row(&format!("{command}, {shape:?}, MB"), size, |folder, size| {
                tape::generate(&folder.join("trace.jsonl"), shape, size * 1_000_000);
                format!("{command} trace.jsonl")
            });
        }
    }
    for family in ["busy", "chunking"] {
        is_linear &= row(&format!("explore {family}, cases"), 500, |_, size| {
            format!("explore {family} --client=reference --cases={size}")
        });
    }
    is_linear &= row("minimize, steps", 5000, |folder, size| {
        write_turn(&folder.join("long.yaml"), size, &format!("then: [hides: '-{};']", size / 3));
        "minimize long.yaml --out=short.yaml --client=reference".into()
    });
    is_linear &= row("run --snapshots --update, frames", 20_000, |folder, size| {
        write_turn(&folder.join("long.yaml"), size, "");
        "run long.yaml --client=reference --snapshots=snapshots --update".into()
    });
    for report in ["--json", "--junit", "--html"] {
        is_linear &= row(&format!("merge {report}, scenarios"), 1000, |folder, size| {
            write_suite(folder, size);
            measure(folder, "run ./own --client=reference --json=run.json");
            format!("merge run.json {report}=report")
        });
    }
    ExitCode::from(u8::from(!is_linear))
}
