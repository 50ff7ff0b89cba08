// @ts-check
// Sends its first argument to the command in the others, and prints the size of each read of the answer.
import { spawn } from "node:child_process";
import process from "node:process";

const [input = "", program = "", ...args] = process.argv.slice(2);
const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
agent.stdout.on("data", (/** @type {Buffer} */ chunk) => console.log(chunk.length));
agent.stdin.write(input);
