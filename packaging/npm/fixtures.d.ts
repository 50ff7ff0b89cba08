import type { FakeAgent, fakeAgent, Options } from "./index.js";

/** What a test gets: a `fakeAgent` whose agents end with the test. */
export interface Fixtures {
  fakeAgent: typeof fakeAgent;
}

type Use = (make: typeof fakeAgent) => Promise<void>;

/** For vitest: `const test = base.extend<Fixtures>(vitestFixtures)`. A failed test prints its trace. */
export const vitestFixtures: {
  fakeAgent: (context: { task: { timeout?: number; result?: { state: string } } }, use: Use) => Promise<void>;
};

/** For Playwright: `const test = base.extend<Fixtures>(playwrightFixtures)`. A failed test has its trace attached. */
export const playwrightFixtures: {
  fakeAgent: (
    fixtures: object,
    use: Use,
    info: {
      timeout: number;
      status?: string;
      attach(name: string, content: { body: string; contentType: string }): Promise<void>;
    },
  ) => Promise<void>;
};

/** For `node:test`: an agent that ends with the test. A failed test prints its trace. */
export function agentFor(context: { after(hook: () => void): void; passed?: boolean }, options?: Options): FakeAgent;
