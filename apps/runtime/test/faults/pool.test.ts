import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { Pool } from "../../dist/pool/pool.js";
import { tempFolder } from "../support/cli.ts";

const WORKER = `
  import { batchRunner } from "${new URL("../../dist/pool/protocol.js", import.meta.url)}";
  const tasks = {
    double: (n) => 2 * n,
    fail: () => { throw new Error("no good"); },
    crash: () => process.exit(1),
    exhaust: () => { for (const all = []; ; ) all.push(new Array(1e5).fill(0)); },
    block: (gate) => Atomics.wait(gate, 0, 0),
  };
  export default batchRunner({ test: async () => tasks });
`;

function startPool(options) {
  const workerFile = pathToFileURL(join(tempFolder({ "worker.mjs": WORKER }), "worker.mjs"));
  const pool = new Pool({ workerFile, ...options });
  onTestFinished(() => pool.close());
  return pool.tasks("test");
}

const outcomes = async (tasks) =>
  (await Promise.allSettled(tasks)).map((it) => it.value ?? it.reason.code);

describe.each([0, 1, 2])("with %i workers", (workers) => {
  test("each task gets its own result or failure", async () => {
    const run = startPool({ workers });
    const numbers = Array.from({ length: 100 }, (_, n) => n + 1);
    const tasks = numbers.map((n) => run(n === 50 ? "fail" : "double", n, n % 7 === 0 ? 1e6 : 0));
    expect(await outcomes(tasks)).toEqual(numbers.map((n) => (n === 50 ? "TASK_FAILED" : 2 * n)));
  });
});

test.each(["crash", "exhaust"])("a task that makes its worker %s fails alone", async (fault) => {
  const run = startPool({ workers: 2, heapLimitMb: 32 });
  expect(await outcomes([run("double", 1), run(fault), run("double", 2)])).toEqual([
    2,
    "WORKER_CRASHED",
    4,
  ]);
  expect(await run("double", 3)).toBe(6);
});

test("small tasks keep flowing however many large ones are waiting", async () => {
  const run = startPool({ workers: 2 });
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const large = [1, 2, 3].map(() => run("block", gate, 1e6));
  expect(await run("double", 1)).toBe(2);
  Atomics.store(gate, 0, 1);
  Atomics.notify(gate, 0);
  await Promise.all(large);
});

test("the queue has a bound", async () => {
  const run = startPool({ workers: 0 });
  const results = await outcomes(Array.from({ length: 20_001 }, () => run("double", 1)));
  expect(results.slice(-2)).toEqual([2, "POOL_FULL"]);
});
