// Runs a command's binary when node, and not the shell, runs a script in bin/.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binaryPath } from "./binary.js";

const SIGNALS = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]);

/**
 * Passes on the streams, the signals and the way that the binary ends.
 * @param {import("./index.js").Command} command
 */
export function launch(command) {
  try {
    const child = spawn(binaryPath(command), process.argv.slice(2), { stdio: "inherit" });
    for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
    child.on("error", fail);
    child.on("exit", (code, signal) => {
      if (signal === null) process.exit(code);
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
      // Node ignores some signals, such as SIGPIPE.
      process.exitCode = 128 + constants.signals[signal];
    });
  } catch (error) {
    fail(/** @type {Error} */ (error));
  }
}

/** @param {Error} error */
function fail(error) {
  console.error(`error: ${error.message}`);
  process.exit(2);
}
