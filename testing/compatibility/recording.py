"""Compares traces for .ci/record.

recording.py replay RECORDED REPLAYED    the agent sent the same frames in the same writes
recording.py verdicts FOLDER...          `check` is fair to the runner's traces once they are cut down to recordings
"""

import base64
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# The folder and the number that a replay gives a file.
FOLDER = re.compile(r'"/[^"]*/(\d+-)?(?=notes\.txt)')
# Larger traces are left out, since a window of a few frames is slow.
LARGEST = 50_000


def records(trace: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in trace.read_bytes().splitlines()]


def agent_frames(trace: Path) -> list[tuple[Any, int]]:
    """Each frame, with the number of the write that completed it."""
    events = (record["event"] for record in records(trace))
    writes = [event["write"]["data"] for event in events if isinstance(event, dict) and "write" in event]
    frames, pending = [], b""
    for number, data in enumerate(writes):
        pending += data.encode() if isinstance(data, str) else base64.b64decode(data["base64"])
        *lines, pending = pending.split(b"\n")
        frames += [(json.loads(FOLDER.sub('"', line.decode())), number) for line in lines]
    return frames


def replay(recorded: Path, replayed: Path) -> list[str]:
    before, after = agent_frames(recorded), agent_frames(replayed)
    print(f"recorded {len(before)} frames in {before[-1][1] + 1} writes, replayed {len(after)} in {after[-1][1] + 1}")
    faults = [f"recorded {one}\nreplayed {other}" for one, other in zip(before, after, strict=False) if one != other]
    return faults[:1] + (["the number of frames differs"] if len(before) != len(after) else [])


def findings(traces: list[Path], *options: str) -> list[set[str]]:
    with tempfile.NamedTemporaryFile() as report:
        command = ["acp-conformance", "check", *map(str, traces), "--json", report.name, "--no-github", *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        results = json.loads(Path(report.name).read_bytes())["results"]
    return [{finding["rule"] for finding in result["findings"]} for result in results]


def cut_down(trace: Path, to: Path) -> Path:
    """Keeps what a recorder would have seen, up to the runner's stop."""
    lines = []
    for record in records(trace):
        if record["event"] == "stop":
            break
        if record["pid"] != 0 and record["event"] not in ("gone", "orphan") and "note" not in record["event"]:
            lines.append(json.dumps(record) + "\n")
    to.write_text("".join(lines))
    return to


def verdicts(folders: list[Path]) -> list[str]:
    traces = [path for folder in folders for path in sorted(folder.rglob("*.jsonl")) if path.stat().st_size < LARGEST]
    with tempfile.TemporaryDirectory() as scratch:
        recordings = [cut_down(trace, Path(scratch, str(number))) for number, trace in enumerate(traces)]
        rows = zip(traces, findings(traces), findings(recordings), findings(recordings, "--window=2"), strict=True)
    faults, found = [], 0
    for trace, by_runner, whole, windowed in rows:
        found += len(whole)
        if whole != windowed:
            faults.append(f"{trace}: {sorted(whole)} whole, and {sorted(windowed)} in windows")
        if whole - by_runner:
            faults.append(f"{trace}: only as a recording does it break {sorted(whole - by_runner)}")
    print(f"judged {len(traces)} traces as recordings, with {found} findings")
    return faults if found else [*faults, "nothing was found, so nothing was compared"]


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    sys.exit("\n".join(replay(*paths) if sys.argv[1] == "replay" else verdicts(paths)) or None)
