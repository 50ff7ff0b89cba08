// A one-shot client that waits for the idle signal after a busy error, and retries once.
// GIVE_UP is how many seconds it waits, or `never`. With SPINNER it draws one meanwhile.
// With STAY it keeps running when it has nothing left to wait for, as an app does.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [agentPath, text] = process.argv.slice(2);
const agent = spawn(agentPath, { stdio: ["pipe", "pipe", "inherit"] });
const open = new Map();
let [lastId, onIdle] = [0, () => {}];

const send = (message) => agent.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const call = (method, params) =>
  new Promise((resolve) => {
    open.set(++lastId, resolve);
    send({ id: lastId, method, params });
  });

createInterface(agent.stdout).on("line", (line) => {
  const { id, method, params, ...response } = JSON.parse(line);
  if (!method) open.get(id)(response);
  else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
  else if (params.update?.sessionUpdate === "session_info_update") onIdle(true);
  else if (params.update?.sessionUpdate === "agent_message_chunk") console.log(params.update.content.text);
});
if (process.env.SPINNER) setInterval(() => process.stderr.write("\r|"), 80);
if (process.env.STAY) setInterval(() => {}, 2 ** 30);

await call("initialize", { protocolVersion: 1, clientCapabilities: {}, clientInfo: { name: "node", version: "1" } });
const { sessionId } = (await call("session/new", { cwd: process.cwd(), mcpServers: [] })).result;
const prompt = () => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
const idle = new Promise((resolve) => (onIdle = resolve));
let { error } = await prompt();
if (error) {
  if (process.env.GIVE_UP !== "never") setTimeout(() => onIdle(false), Number(process.env.GIVE_UP) * 1000);
  if (await idle) ({ error } = await prompt());
}
if (error) console.error(`error: ${error.message}`);
process.exit(error ? 1 : 0);
