export type Command = "acp-conformance" | "acp-fake-agent";

/** The path of a command's binary for this platform. */
export function binaryPath(command: Command): string;

/**
 * An agent for one test. It throws if the scenario or a knob is wrong.
 *
 * ```ts
 * const agent = fakeAgent({ scenario: "busy/same-chunk" });
 * await myClient({ command: agent.path }).prompt("hello");
 * assert.deepEqual(agent.prompts(), ["hello", "hello"]);
 * agent.dispose();
 * ```
 */
export function fakeAgent(options?: Options): FakeAgent;

export interface Options {
  /** A built-in scenario's name, or a file. Without one the agent is well behaved. */
  scenario?: string;
  /** Values for the scenario's parameters. */
  set?: Record<string, string | number>;
  /** More arguments of `acp-fake-agent`, such as `["--busy-prompts", "2"]`. */
  knobs?: string[];
}

export interface FakeAgent {
  /** One executable for the client to spawn. It needs no environment, and ignores its arguments. */
  readonly path: string;
  /** The trace of all its launches, for `acp-conformance show`. */
  readonly tracePath: string;
  /** The records of the trace so far. */
  trace(): TraceRecord[];
  /** The whole lines that were exchanged so far, with secrets masked. */
  frames(): Frame[];
  /** The text of each prompt so far, rejected ones included. */
  prompts(): string[];
  /** The rules that the client has broken. Call it once the client is done. It throws if nothing can be judged. */
  findings(): Finding[];
  /** Removes the agent's files. The client ends the process that it started. */
  dispose(): void;
}

export interface TraceRecord {
  /** Nanoseconds on the monotonic clock. */
  t: number;
  /** The agent process. */
  pid: number;
  event: string | Record<string, unknown>;
}

export interface Frame {
  from: "client" | "agent";
  /** Milliseconds since the first launch. */
  ms: number;
  /** The number of the read or write that ended the line. The frames of one write share it. */
  chunk: number;
  /** The line without its newline. */
  text: string;
  /** Absent if the line is not a JSON object. */
  message?: Message;
}

export interface Message {
  id?: string | number | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

export interface Finding {
  rule: string;
  level: "must" | "resilience" | "should";
  message: string;
}
