"""Changes one line of a client at a time, and runs the suite on each mutant. See docs/mutation.md."""

import argparse
import hashlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD_ENV = {**os.environ, "CARGO_PKG_VERSION": "0.0.0"}

# A pattern and what replaces it. Rust and JavaScript spell most alike. A mutant that does not build is passed over.
OPERATORS = [
    (r" ===? ", " != "),
    (r" !==? ", " == "),
    (r" && ", " || "),
    (r" \|\| ", " && "),
    (r" <= ", " > "),
    (r" \+= ", " -= "),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"(?<=[ (])!(?=[a-z])", ""),
    (r"\.is_some\(\)", ".is_none()"),
    (r"\.is_none\(\)", ".is_some()"),
    (r"\bpop_front\b", "pop_back"),
    (r"(?<=[ (])1(?=[),;])", "2"),
    (r'"[a-z][\w/]*"', '"mutant"'),
    (r"^\s*(?!let |const |var |use |mod |pub |return |type |break|\}|\.|\))[\w.]+.*;$", ""),
]


@dataclass(frozen=True)
class Mutant:
    file: str
    number: int
    old: str
    new: str

    @property
    def id(self) -> str:
        """It stays the same when other lines of the file change."""
        return hashlib.sha256(f"{self.file}\n{self.old.strip()}\n{self.new.strip()}".encode()).hexdigest()[:8]


def mutants_of(file: str, lines: list[str], numbers: range) -> Iterator[Mutant]:
    for number in numbers:
        line = lines[number]
        if line.lstrip().startswith(("//", "/*", "*", "#[")):
            continue
        for pattern, replacement in OPERATORS:
            for found in re.finditer(pattern, line):
                yield Mutant(file, number, line, line[: found.start()] + replacement + line[found.end() :])


class Client:
    """A copy of a client in a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A copy, so that a rebuild does not change the suite halfway through.
        self.runner = Path(shutil.copy(ROOT / "target/debug/acp-conformance", folder))
        # What the last build printed.
        self.errors = ""
        self.mutants: list[Mutant] = []
        # The arguments of each `run` that a mutant has to pass.
        self.runs: list[list[str]] = []

    def build(self) -> bool:
        raise NotImplementedError

    def first_failure(self, scenarios: list[str]) -> str | None:
        report = self.folder / "report.json"
        for arguments in self.runs:
            command = [
                str(self.runner),
                "run",
                "--fail-fast",
                "--no-github",
                f"--json={report}",
                *scenarios,
                *arguments,
            ]
            ran = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
            if ran.returncode not in (0, 1, 3):
                sys.exit(f"error: the runner failed:\n{ran.stderr}")
            # Exit code 3 also means that a version has none of the scenarios, so the results decide.
            for result in json.loads(report.read_bytes())["results"]:
                if result["status"] in ("fail", "error"):
                    rules = [finding["rule"] for finding in result["findings"]]
                    return f"{result['scenario']}: {', '.join(rules) or result['reason']}"
        return None

    def judge(self, mutant: Mutant, scenarios: list[str]) -> tuple[str, str]:
        path = self.folder / mutant.file
        original = path.read_text()
        lines = original.split("\n")
        lines[mutant.number] = mutant.new
        path.write_text("\n".join(lines))
        try:
            if not self.build():
                return "unbuilt", ""
            failure = self.first_failure(scenarios)
            return ("killed", failure) if failure else ("survived", "")
        finally:
            path.write_text(original)


class Reference(Client):
    """The reference client, compiled by itself against the workspace's libraries, which takes seconds."""

    LIBRARIES = (
        "acp_fake_agent",
        "base64",
        "clap",
        "pty_process",
        "rustix",
        "serde",
        "serde_json",
        "signal_hook",
        "tokio",
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        shutil.copytree(ROOT / "conformance/src/reference", folder / "reference")
        shutil.copy(ROOT / "conformance/src/client/driver.rs", folder)
        shutil.copy(HERE / "main.rs", folder)
        for path in sorted(folder.glob("reference/*.rs")):
            lines = path.read_text().partition("#[cfg(test)]")[0].split("\n")
            self.mutants += mutants_of(f"reference/{path.name}", lines, range(len(lines)))
        for version in "12":
            command = [str(folder / "main"), f"--protocol={version}", "--timeout=2s", "{agent}"]
            self.runs.append(
                ["--client=reference", f"--protocol={version}", "--fail-on=must,resilience,should", "--", *command]
            )
        # A library that a build script uses too is built twice, and cargo does not say which build is whose.
        for externs in itertools.product(*self.libraries().values()):
            self.externs = externs
            if self.build():
                break

    def libraries(self) -> dict[str, list[str]]:
        """For each library that the runner uses, a rustc argument for each of its builds."""
        metadata = json.loads(cargo("metadata", "--format-version=1"))
        runner = next(package["id"] for package in metadata["packages"] if package["name"] == "acp-conformance")
        used = next(node["dependencies"] for node in metadata["resolve"]["nodes"] if node["id"] == runner)
        found: dict[str, list[str]] = {}
        for line in cargo("build", "--workspace", "--message-format=json").splitlines():
            built = json.loads(line)
            if (
                built["reason"] == "compiler-artifact"
                and built["package_id"] in used
                and built["target"]["name"] in self.LIBRARIES
            ):
                name = built["target"]["name"]
                found.setdefault(name, []).append(f"--extern={name}={built['filenames'][0]}")
        return found

    def build(self) -> bool:
        command = ["rustc", "--edition=2024", "-Awarnings", "-Cincremental=cache", "-Cstrip=symbols", "main.rs"]
        command += [f"-Ldependency={ROOT}/target/debug/deps", *self.externs]
        built = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False, env=BUILD_ENV)
        self.errors = built.stderr
        return built.returncode == 0


class AcpFactory(Client):
    """The class of the published acp-factory that serves the agent's requests and updates."""

    FILE = "node_modules/acp-factory/dist/index.js"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        installed = ROOT / "target/clients/node_modules"
        shutil.copytree(installed / "acp-factory", folder / "node_modules/acp-factory")
        for package in installed.iterdir():
            if package.name != "acp-factory":
                (folder / "node_modules" / package.name).symlink_to(package)
        lines = (folder / self.FILE).read_text().split("\n")
        self.mutants += mutants_of(
            self.FILE, lines, range(lines.index("// src/client-handler.ts"), lines.index("// src/agent-handle.ts", 1))
        )
        self.runs.append(
            ["--client=acp-factory", f"--baseline={ROOT}/testing/compatibility/baselines/acp-factory.yaml"]
        )

    def build(self) -> bool:
        built = subprocess.run(
            ["node", "--check", self.FILE], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.errors = built.stderr
        return built.returncode == 0


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def main() -> int:
    clients = {"reference": Reference, "acp-factory": AcpFactory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("client", choices=clients)
    parser.add_argument("--sample", type=int, metavar="N", help="only the first N mutants, in the order of their ids")
    parser.add_argument("--only", nargs="+", default=[], metavar="ID", help="only these mutants")
    parser.add_argument("--scenarios", nargs="+", default=[], metavar="GLOB", help="only these scenarios")
    args = parser.parse_args()
    harmless = json.loads((HERE / "harmless.json").read_bytes())

    cargo("build", "--workspace")
    with tempfile.TemporaryDirectory() as folder:
        client = clients[args.client](Path(folder))
        by_id = {mutant.id: mutant for mutant in client.mutants}
        if unknown := [id for id in args.only if id not in by_id]:
            sys.exit(f"error: the client has changed, and has no such mutant: {', '.join(unknown)}")
        if not client.build():
            sys.exit(f"error: the client does not build:\n{client.errors}")
        if failure := client.first_failure(args.scenarios):
            sys.exit(f"error: the client fails before it is changed, in {failure}")

        counts: Counter[str] = Counter()
        for id in (args.only or sorted(by_id))[: args.sample]:
            mutant = by_id[id]
            fate, reason = ("harmless", harmless[id]) if id in harmless else client.judge(mutant, args.scenarios)
            counts[fate] += 1
            print(f"{fate} {id} {mutant.file}:{mutant.number + 1} {reason}")
            print(f"  - {mutant.old.strip()}\n  + {mutant.new.strip()}", flush=True)
    print(f"Of {len(by_id)} mutants: " + ", ".join(f"{count} {fate}" for fate, count in sorted(counts.items())))
    return 1 if counts["survived"] else 0


if __name__ == "__main__":
    sys.exit(main())
