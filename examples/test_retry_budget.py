"""A retry budget, property-tested with Hypothesis.

Hypothesis writes a scenario as JSON, the fake agent plays it to the client and keeps a trace, and
`acp-conformance check` judges that trace by the declared policy. Both commands must be on PATH.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from hypothesis import find, given, settings
from hypothesis import strategies as st

POLICY = {"policy": {"retry": {"times": 2, "after": "idle"}}}

REJECT = {"reject": "busy"}
USAGE = {"update": {"sessionUpdate": "usage_update", "used": 1, "size": 2}}
RACES: list[list[Any]] = [
    [REJECT, "idle"],
    ["idle", REJECT],
    [{"together": [REJECT, "idle"]}],
    [REJECT, USAGE, {"wait": "50ms"}, "idle"],
]
# Each handler takes one attempt. An attempt that none takes is accepted.
scenarios = st.lists(st.sampled_from(RACES), max_size=4).map(
    lambda races: {"on": [{"when": "session/prompt", "times": 1, "steps": steps} for steps in races]}
)


class Client:
    """The code under test."""

    def __init__(self, agent: subprocess.Popen[str]) -> None:
        assert agent.stdin and agent.stdout
        self.to_agent, self.from_agent = agent.stdin, agent.stdout
        self.last_id = 0
        self.idle = False

    def read(self) -> dict[str, Any]:
        frame: dict[str, Any] = json.loads(self.from_agent.readline())
        self.idle |= frame.get("params", {}).get("update", {}).get("sessionUpdate") == "session_info_update"
        return frame

    def call(self, method: str, **params: object) -> dict[str, Any]:
        self.last_id += 1
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        print(json.dumps(request), file=self.to_agent, flush=True)
        while (frame := self.read()).get("id") != self.last_id:
            pass
        return frame

    def prompt(self, text: str, retries: int) -> None:
        self.call("initialize", protocolVersion=1, clientCapabilities={})
        session = self.call("session/new", cwd=str(Path.cwd()), mcpServers=[])["result"]["sessionId"]
        for left in range(retries, -1, -1):
            self.idle = False
            answer = self.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])
            if "result" in answer or left == 0:
                return
            while not self.idle:
                self.read()


def broken_rules(scenario: object, retries: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scenario.json").write_text(json.dumps(scenario))
        Path(folder, "policy.json").write_text(json.dumps(POLICY))
        agent = ["acp-fake-agent", "--scenario", "scenario.json", "--trace", "trace.jsonl"]
        with subprocess.Popen(agent, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            Client(process).prompt("hello", retries)
            process.communicate()
        judge = ["acp-conformance", "check", "trace.jsonl", "--client", "policy.json", "--json", "report.json"]
        judged = subprocess.run(judge, check=False, cwd=folder, capture_output=True, text=True)
        assert judged.returncode in (0, 1), judged.stdout + judged.stderr
        findings = json.loads(Path(folder, "report.json").read_text())["results"][0]["findings"]
        return [finding["rule"] for finding in findings if finding["level"] != "should"]


QUICK = settings(max_examples=20, deadline=None, derandomize=True, database=None)


class RetryBudget(unittest.TestCase):
    @QUICK
    @given(scenarios)
    def test_the_declared_budget_holds(self, scenario: object) -> None:
        self.assertEqual(broken_rules(scenario, retries=2), [])

    def test_a_retry_too_many_is_found_and_shrunk(self) -> None:
        smallest = find(
            scenarios, lambda scenario: "policy/budget" in broken_rules(scenario, retries=3), settings=QUICK
        )
        self.assertEqual([handler["steps"] for handler in smallest["on"]], [RACES[0]] * 3)


if __name__ == "__main__":
    unittest.main()
