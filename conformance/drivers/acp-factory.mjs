// Drives the acp-factory library. Usage: node acp-factory.mjs AGENT
import { createInterface } from "node:readline";
import { AgentFactory } from "acp-factory";

/** @import { PermissionRequestUpdate, Session } from "acp-factory" */
/** @typedef {{ do: string, session: number, text: string }} Command */

/** @param {object} event */
const report = (event) => console.log(JSON.stringify(event));
/** @type {Promise<Session>[]} */
const sessions = [];
/** @type {{ asker: Session, request: PermissionRequestUpdate }[]} */
const questions = [];

AgentFactory.register("fake", { command: process.argv.at(-1) ?? "", args: [] });
const agent = AgentFactory.spawn("fake", { permissionMode: "interactive" });

function open() {
  sessions.push(agent.then((handle) => handle.createSession(process.cwd())));
  return sessions[sessions.length - 1];
}

/** @param {Command} command */
async function obey({ do: action, session, text }) {
  if (action === "prompt") {
    const asker = await (sessions[session - 1] ?? open());
    for await (const update of asker.prompt(text)) {
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
        report({ event: "text", session, text: update.content.text });
      } else if (update.sessionUpdate === "permission_request") {
        questions.push({ asker, request: update });
        report({ event: "permission" });
      }
    }
    // The library does not pass the stop reason on.
    report({ event: "turn_end", session });
  } else if (action === "cancel") {
    await (await sessions[session - 1]).cancel();
  } else if (action === "allow" || action === "deny") {
    const [{ asker, request }] = questions.splice(0, 1);
    const kinds = action === "allow" ? ["allow_once", "allow_always"] : ["reject_once", "reject_always"];
    const [option] = kinds.flatMap((kind) => request.options.filter((offer) => offer.kind === kind));
    if (option) asker.respondToPermission(request.requestId, option.optionId);
    else asker.cancelPermission(request.requestId);
  } else if (action === "new_session") {
    await open();
    report({ event: "done" });
  } else if (action === "load") {
    const { id, cwd } = await sessions[0];
    sessions[0] = Promise.resolve(await (await agent).loadSession(id, cwd));
    report({ event: "done" });
  }
}

/** @type {Promise<void>[]} A session has one stream of updates, so its prompts have to take turns. */
const turns = [];
agent.catch(console.error);
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Command} */
  const command = JSON.parse(line);
  const event = command.do === "prompt" ? "turn_end" : "done";
  const attempt = () =>
    obey(command).catch((error) => report({ event, session: command.session, error: error?.message ?? String(error) }));
  if (command.do === "prompt") turns[command.session] = Promise.resolve(turns[command.session]).then(attempt);
  else void attempt();
}
await agent.then((handle) => handle.close(), console.error);
process.exit();
