import { ManualClock, sleep } from "@slipway/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DependencyGraph } from "../src/index.js";

const graphOf = (keys, edges = []) =>
  new DependencyGraph({ nodes: [...keys].map((key) => ({ key })), edges });

test("tasks start after their prerequisites, within the limit, and failures block only dependents", async () => {
  const tasks = fc.record({
    after: fc.array(fc.nat(), { maxLength: 2 }),
    ms: fc.nat(3),
    fails: fc.constantFrom(false, false, false, true),
  });
  const holds = fc.asyncProperty(
    fc.array(tasks),
    fc.integer({ min: 1, max: 3 }),
    async (plan, concurrency) => {
      const before = plan.map(({ after }, key) => (key === 0 ? [] : after.map((at) => at % key)));
      const edges = before.flatMap((keys, dependent) =>
        keys.map((prerequisite) => ({ dependent, prerequisite })),
      );
      const clock = new ManualClock();
      const ready = new Set();
      const faults = [];
      let running = 0;
      const task = async (key) => {
        if (++running > concurrency || !before[key].every((it) => ready.has(it))) faults.push(key);
        await sleep(plan[key].ms, { clock });
        running--;
        if (plan[key].fails) throw new Error("no");
        ready.add(key);
        return -key;
      };
      const run = graphOf(plan.keys(), edges).run(task, { concurrency });
      const outcome = run.then(
        (results) => ({ results, failures: new Map(), blocked: [] }),
        (error) => error,
      );
      await clock.advanceAsync(100);
      const { results, failures, blocked } = await outcome;

      const expected = [];
      for (const [key, { fails }] of plan.entries()) {
        const starts = before[key].every((it) => expected[it] === -it);
        expected.push(starts ? (fails ? "failed" : -key) : "blocked");
      }
      const found = plan.map(
        (_, key) =>
          results.get(key) ?? (failures.has(key) ? "failed" : blocked.includes(key) && "blocked"),
      );
      expect([found, faults]).toEqual([expected, []]);
    },
  );
  await fc.assert(holds, { seed: 1 });
});

test("markApplied releases a dependent while its prerequisite still runs", async () => {
  const graph = graphOf("ab", [{ dependent: "b", prerequisite: "a", until: "applied" }]);
  let finishFirst;
  const results = await graph.run(async (key, { markApplied }) => {
    if (key === "b") return finishFirst();
    await undefined;
    markApplied();
    await new Promise((resolve) => {
      finishFirst = resolve;
    });
  });
  expect([...results.keys()].sort()).toEqual(["a", "b"]);
});

test("an abort starts nothing more, and waits for what runs", async () => {
  const controller = new AbortController();
  const ended = [];
  const task = async (key, { signal }) => {
    controller.abort("stop");
    await sleep(1);
    ended.push([key, signal.aborted]);
  };
  await expect(graphOf("abc").run(task, { signal: controller.signal })).rejects.toBe("stop");
  expect(ended).toEqual([["a", true]]);
});

test("the error names each failure, of a task that throws at once too", async () => {
  const cause = new Error("refused");
  const run = graphOf("ab", [{ dependent: "b", prerequisite: "a" }]).run(() => {
    throw cause;
  });
  const message = "Of the tasks, 1 failed, 1 blocked, 0 ready:\n  a: refused";
  await expect(run).rejects.toMatchObject({ code: "TASKS_FAILED", message, cause });
});
