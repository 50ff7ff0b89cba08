// The helper under node:test. It runs in a project that has installed the packed package.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fakeAgent } from "acp-conformance";
import { agentFor } from "acp-conformance/fixtures";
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

test("a test holds a turn, and misuse rejects without harming it", async (t) => {
  const agent = agentFor(t, { hold: ["session/prompt"] });
  await assert.rejects(agent.next("initialize", { timeout: 0 }), { kind: "timeout", message: /has not launched/ });
  const done = talk(agent.path, ["first", "second"]);
  assert.deepEqual((await agent.nextLaunch()).argv, ["--acp"]);
  const turn = await agent.next();
  // @ts-expect-error The types know the steps.
  await assert.rejects(turn.run([{ sya: "hi" }]), { name: "FakeAgentError", kind: "usage", message: /sya/ });
  // @ts-expect-error The types know the options of each step.
  await assert.rejects(turn.run([{ respond: { pach: {} } }]), /pach/);
  await turn.run([{ say: "hi" }, "end_turn"]);
  await assert.rejects(turn.release(), /its answer already/);
  await (await agent.next({ keyword: "second" })).release();
  await Promise.all([done, agent.exited()]);
  assert.match(agent.timeline(), /test: .*release[\s\S]*echo:second/);
  assert.deepEqual(agent.findings(), []);
  await assert.rejects(agent.run(["idle"]), { kind: "gone" });
});

test("a wrong option is thrown, and disposing fails what still waits", async () => {
  // @ts-expect-error The types know the options.
  assert.throws(() => fakeAgent({ holds: [] }), /unknown field `holds`/);
  assert.throws(() => fakeAgent({ hold: ["session/promt"] }), /Did you mean `session\/prompt`/);
  const agent = fakeAgent();
  const waiting = agent.next();
  agent.dispose();
  await assert.rejects(waiting, /disposed/);
  assert.throws(agent.frames, /disposed/);
});
