// The HTML report in headless Chromium. `acp-conformance` and `chromium` are taken from PATH.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const HOSTILE = `"'></code></pre></script><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7*7 }}`;
const folder = mkdtempSync(join(tmpdir(), "acp-report-"));
const report = pathToFileURL(join(folder, "report.html")).href;
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});

before(() => {
  const say = { say: HOSTILE };
  const steps = [{ expect: {} }, { split: { at: [9], steps: [say] } }, { together: [say, "end_turn"] }];
  const scenarios = {
    plain: { about: HOSTILE, steps },
    reads: { needs: [{ capability: "fs.readTextFile" }], steps },
    risky: { prompt: "RISKY", steps },
  };
  mkdirSync(join(folder, "own"));
  for (const [name, scenario] of Object.entries(scenarios)) {
    writeFileSync(join(folder, `own/${name}.json`), JSON.stringify(scenario));
  }
  writeFileSync(join(folder, "faulty"), `${HOSTILE}\n`);
  writeFileSync(join(folder, "info"), JSON.stringify({ name: HOSTILE, version: "1" }));
  const client = [join(import.meta.dirname, "../../conformance/tests/switchable-client.sh"), "{agent}", "{prompt}"];
  const args = ["run", "control", "./own", "--html=report.html", "--no-github", "--", ...client];
  const { status, stdout, stderr } = spawnSync("acp-conformance", args, { cwd: folder, encoding: "utf8" });
  assert.equal(status, 1, stdout + stderr);
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @param {import("playwright-core").BrowserContextOptions} [options] */
async function open(options) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const surprises = [];
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("console", (message) => surprises.push(message.text()));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => surprises.push(dialog.message())));
  page.on("request", (request) => request.url() === report || surprises.push(request.url()));
  await page.goto(report);
  return { page, surprises };
}

test("text from the client and the agent stays text, and nothing is fetched", async () => {
  const { page, surprises } = await open();
  assert.ok((await page.locator("h1").innerText()).startsWith(HOSTILE));
  assert.equal(await page.locator(".scenario p", { hasText: "onerror" }).textContent(), HOSTILE);
  assert.equal(await page.locator(".scenario[open] pre").first().innerText(), HOSTILE);
  assert.equal(await page.locator("img, script").count(), 1);
  assert.deepEqual(surprises, []);
});

test("the matrix and the list are filtered by status, rule and text", async () => {
  const { page } = await open();
  const shown = () => page.locator("#matrix a:visible").allInnerTexts();
  assert.deepEqual(await shown(), ["plain-turn", "plain", "reads", "risky"]);
  await page.getByLabel("pass").uncheck();
  assert.deepEqual(await shown(), ["reads", "risky"]);
  assert.equal(await page.locator("#matrix tr:visible").count(), 1);
  await page.getByLabel("Rule").selectOption("stdio/only-acp-on-stdin");
  assert.deepEqual(await shown(), ["risky"]);
  await page.getByLabel("pass").check();
  await page.getByLabel("Search").fill("plain-ANSWER");
  assert.deepEqual(await page.locator(".scenario:visible summary b").allInnerTexts(), ["control/plain-turn"]);
  assert.equal(await page.locator("output").innerText(), "1 of 4");
});

test("a diagram has times, write boundaries, the offending frame and the command", async () => {
  const { page } = await open();
  const risky = page.locator(".scenario[open]");
  assert.match(await risky.locator(".client.marked").innerText(), /^\d+\.\d ms\s+not JSON:\s.*onerror/s);
  assert.match(await risky.locator(".command").innerText(), /^acp-conformance run \.\/own\/risky\.json -- /);
  await page.getByRole("link", { name: /plain$/ }).click();
  const plain = page.locator(".scenario:target[open]");
  const together = await plain.locator(".agent.write .arrow").allInnerTexts();
  assert.deepEqual(together, ["session/update agent_message_chunk", "result #3"]);
  assert.equal(await plain.locator(".agent", { hasText: "2 writes" }).count(), 1);
});

test("it follows the colour scheme, and fits a phone", async () => {
  for (const [colorScheme, isLight] of /** @type {const} */ ([
    ["light", true],
    ["dark", false],
  ])) {
    const { page } = await open({ colorScheme, viewport: { width: 380, height: 700 } });
    const { color, backgroundColor } = await page.evaluate(() => ({ ...getComputedStyle(document.body) }));
    const isBright = (/** @type {string} */ rgb) => Number(/\d+/.exec(rgb)?.[0]) > 128;
    assert.deepEqual([isBright(backgroundColor), isBright(color)], [isLight, !isLight]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  }
});
