import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { binaryPath } from "./binary.js";

/** @import { Command, Finding, Frame, Message, TraceRecord } from "./index.js" */

export { binaryPath };

/** @type {typeof import("./index.js").fakeAgent} */
export function fakeAgent({ scenario, set = {}, knobs = [] } = {}) {
  // The client may start the agent in another folder.
  const script = [
    ...(scenario === undefined ? [] : [`--scenario=${existsSync(scenario) ? resolve(scenario) : scenario}`]),
    ...Object.entries(set).map(([key, value]) => `--set=${key}=${value}`),
    ...knobs,
  ];
  run("acp-fake-agent", [...script, "--print"], [0]);

  const folder = mkdtempSync(join(tmpdir(), "acp-agent-"));
  const file = (/** @type {string} */ name) => join(folder, name);
  const [path, tracePath, promptLog] = [file("agent"), file("trace.jsonl"), file("prompts.jsonl")];
  const records = [`--trace=${tracePath}`, `--prompt-log=${promptLog}`, `--state=${file("state.jsonl")}`];
  const words = [binaryPath("acp-fake-agent"), ...script, ...records].map(
    (word) => `'${word.replaceAll("'", "'\\''")}'`,
  );
  writeFileSync(path, `#!/bin/sh\nexec ${words.join(" ")}\n`, { mode: 0o700 });
  writeFileSync(tracePath, "");
  writeFileSync(promptLog, "");

  return {
    path,
    tracePath,
    trace: () => jsonLines(tracePath),
    frames: () => frames(jsonLines(tracePath)),
    prompts: () => jsonLines(promptLog),
    findings() {
      run("acp-conformance", ["check", tracePath, "--no-github", `--json=${file("report.json")}`], [0, 1]);
      /** @type {{ results: { findings: Finding[] }[] }} */
      const report = JSON.parse(readFileSync(file("report.json"), "utf8"));
      return report.results.flatMap(({ findings }) =>
        findings.map(({ rule, level, message }) => ({ rule, level, message })),
      );
    },
    dispose: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/**
 * @param {Command} command
 * @param {string[]} args
 * @param {(number | null)[]} codes The exit codes that are no error.
 */
function run(command, args, codes) {
  const { error, status, stdout, stderr } = spawnSync(binaryPath(command), args, {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (error || !codes.includes(status)) {
    throw error ?? new Error(`${command}: ${(stderr || stdout).trim()}`);
  }
}

/**
 * The agent may be in the middle of the last line.
 * @template T
 * @param {string} path
 * @returns {T[]}
 */
function jsonLines(path) {
  return readFileSync(path, "utf8")
    .split("\n")
    .slice(0, -1)
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/**
 * @param {TraceRecord[]} records
 * @returns {Frame[]}
 */
function frames(records) {
  /** @type {Map<string, Buffer>} The unfinished line of each side of each process. */
  const rests = new Map();
  return records.flatMap(({ t, pid, event }, chunk) => {
    /** @typedef {string | { base64: string }} Bytes */
    const { read, write } = /** @type {{ read?: Bytes, write?: { data: Bytes } }} */ (event);
    const [from, data] = write ? /** @type {const} */ (["agent", write.data]) : /** @type {const} */ (["client", read]);
    if (data === undefined) return [];
    const bytes = typeof data === "string" ? Buffer.from(data) : Buffer.from(data.base64, "base64");
    const all = Buffer.concat([rests.get(from + pid) ?? Buffer.alloc(0), bytes]);
    const end = all.lastIndexOf("\n") + 1;
    rests.set(from + pid, all.subarray(end));
    const ms = (t - records[0].t) / 1e6;
    return all
      .toString("utf8", 0, end)
      .split("\n")
      .slice(0, -1)
      .map((text) => ({ from, ms, chunk, text, ...parse(text) }));
  });
}

/**
 * @param {string} text
 * @returns {{ message?: Message }}
 */
function parse(text) {
  try {
    return text.trimStart().startsWith("{") ? { message: JSON.parse(text) } : {};
  } catch {
    return {};
  }
}
