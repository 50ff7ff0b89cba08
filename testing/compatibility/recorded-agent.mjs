// An agent on the official TypeScript SDK, to be recorded. Its turn streams, asks permission, and reads a file.
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";

let cwd = "";

acp
  .agent({ name: "recorded-agent" })
  .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest("session/new", ({ params }) => {
    cwd = params.cwd;
    return { sessionId: crypto.randomUUID() };
  })
  .onRequest("session/prompt", async ({ params: { sessionId }, client }) => {
    /** @param {acp.SessionUpdate} update */
    const send = (update) => client.notify("session/update", { sessionId, update });
    /** @param {string} text */
    const say = (text) => send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    const path = join(cwd, "notes.txt");
    const toolCall = { toolCallId: "call-1", title: "Read the notes", locations: [{ path }] };

    await say("Let me look ");
    await pause(30);
    await say("at the café's notes.\n");
    await send({ sessionUpdate: "tool_call", kind: "read", ...toolCall });
    await client.request("session/request_permission", {
      sessionId,
      toolCall,
      options: [{ optionId: "yes", name: "Allow", kind: "allow_once" }],
    });
    const { content } = await client.request("fs/read_text_file", { sessionId, path });
    await send({ sessionUpdate: "tool_call_update", toolCallId: "call-1", status: "completed" });
    // So many at once that some share a read.
    await Promise.all(Array.from({ length: 200 }, (_, number) => say(`${content.trim()} ${number}, `)));
    return { stopReason: /** @type {const} */ ("end_turn") };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), /** @type {ReadableStream} */ (Readable.toWeb(process.stdin))));
