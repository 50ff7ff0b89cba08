// The helper under vitest. It runs in a project that has installed the packed package.
import { fakeAgent } from "acp-conformance";
import { expect, onTestFinished, test } from "vitest";
import { talk } from "./client.mjs";

test("a client that never gives up has a finding", async () => {
  const agent = fakeAgent({ knobs: ["--busy-prompts", "30", "--idle-delay", "never"] });
  onTestFinished(agent.dispose);
  await talk(agent.path, Array<string>(25).fill("hello"));
  expect(agent.prompts()).toHaveLength(25);
  expect(agent.findings().map((finding) => finding.rule)).toContain("busy/budget-runs-out");
});
