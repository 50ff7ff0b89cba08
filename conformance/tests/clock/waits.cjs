// Waits ten minutes in each of three ways, and checks both clocks.
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");

const waits = [
  () => new Promise((resolve) => setTimeout(resolve, 600e3)),
  () => assert.equal(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600e3), "timed-out"),
  () => execFileSync("sleep", ["600"]),
];

(async () => {
  for (const wait of waits) {
    const [wall, monotonic] = [Date.now(), performance.now()];
    await wait();
    for (const elapsed of [Date.now() - wall, performance.now() - monotonic]) {
      assert(elapsed > 599e3 && elapsed < 660e3, `${wait} took ${elapsed} ms`);
    }
  }
})();
