// @ts-check
// The fake that a team would write by hand: no dependencies, and each frame written as it comes.
import process from "node:process";
import { createInterface } from "node:readline";

const chunks = Number(process.argv[3] ?? 1);

/** @param {object} frame */
function send(frame) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
}

createInterface({ input: process.stdin }).on("line", (/** @type {string} */ line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  } else if (method === "session/new") {
    send({ id, result: { sessionId: "session-1" } });
  } else {
    for (let number = 1; number <= chunks; number++) {
      const text = number === 1 ? `echo:${params.prompt[0].text}` : ` ${number}`;
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      send({ method: "session/update", params: { sessionId: params.sessionId, update } });
    }
    send({ id, result: { stopReason: "end_turn" } });
  }
});
