// This test fails on purpose, to show that the vitest fixture then prints the trace and the wait's own message.
import { type Fixtures, vitestFixtures } from "acp-conformance/fixtures";
import { test } from "vitest";
import { talk } from "./client.mjs";

test.extend<Fixtures>(vitestFixtures)("waits in vain", async ({ fakeAgent }) => {
  const agent = fakeAgent();
  await talk(agent.path, ["hello"]);
  await agent.next("session/cancel", { timeout: 0 });
});
