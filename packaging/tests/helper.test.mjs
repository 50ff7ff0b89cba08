// The helper under node:test. It runs in a project that has installed the packed package.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fakeAgent } from "acp-conformance";
import { talk } from "./client.mjs";

test("the frames of one write share a chunk", async (t) => {
  const agent = fakeAgent({ scenario: "busy/same-chunk" });
  t.after(agent.dispose);
  assert.deepEqual(agent.frames(), []);
  await talk(agent.path, ["hello", "hello"]);
  assert.deepEqual(agent.prompts(), ["hello", "hello"]);
  const rejection = agent.frames().find((frame) => frame.message?.error?.code === -32003);
  const together = agent.frames().filter((frame) => frame.chunk === rejection?.chunk);
  assert.deepEqual(
    together.map((frame) => frame.message?.method),
    [undefined, "session/update", "session/update"],
  );
  assert.deepEqual(agent.findings(), []);
});

test("a scenario file takes parameters, and a frame that is split inside a character is whole", async () => {
  const steps = [{ expect: {} }, { split: { inside: "é", steps: [{ say: `$\{word}` }] } }, "end_turn"];
  writeFileSync("it's mine.json", JSON.stringify({ params: { word: { text: "é" } }, steps }));
  const agent = fakeAgent({ scenario: "it's mine.json", set: { word: "café '$HOME'" } });
  await talk(agent.path, ["hello"]);
  assert.equal(agent.frames().filter((frame) => frame.text.includes("café '$HOME'")).length, 1);
  assert.ok(agent.trace().some(({ event }) => event === "eof"));
  agent.dispose();
  assert.equal(existsSync(agent.path), false);
});

test("a mistake is thrown, and so is a verdict on nothing", (t) => {
  assert.throws(() => fakeAgent({ scenario: "busy/same-chunck" }), /Did you mean `busy\/same-chunk`/);
  assert.throws(() => fakeAgent({ knobs: ["--busy-prompts", "many"] }), /not a whole number/);
  const unused = fakeAgent();
  t.after(unused.dispose);
  assert.throws(unused.findings, /trace/);
});
