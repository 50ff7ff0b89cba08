import { createRequire } from "node:module";

/** @type {typeof import("./index.js").binaryPath} */
export function binaryPath(command) {
  const platform = `acp-conformance-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${platform}/bin/${command}`);
  } catch (cause) {
    throw new Error(`${command} needs the package ${platform}. Install it, and do not omit optional dependencies.`, {
      cause,
    });
  }
}
