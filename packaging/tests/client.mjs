// The least of a client, for the tests of the helper.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/**
 * Sends each prompt once the last is answered, from another folder and with no environment.
 * @param {string} agent
 * @param {string[]} prompts
 */
export async function talk(agent, prompts) {
  const child = spawn(agent, ["--acp"], { cwd: "/", env: {}, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  const call = async (/** @type {string} */ method, /** @type {object} */ params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.id === id) return message.result;
    }
  };
  await call("initialize", { protocolVersion: 1, clientCapabilities: {}, clientInfo: { name: "least", version: "1" } });
  const { sessionId } = await call("session/new", { cwd: "/", mcpServers: [] });
  for (const text of prompts) await call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  child.stdin.end();
  await once(child, "exit");
}
