// Prints the path of a command's binary, for the scripts in bin/.
import { binaryPath } from "./binary.js";

try {
  console.log(binaryPath(/** @type {import("./index.js").Command} */ (process.argv[2])));
} catch (error) {
  console.error(`error: ${/** @type {Error} */ (error).message}`);
  process.exitCode = 2;
}
