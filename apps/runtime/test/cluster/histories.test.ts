import { expect, test } from "vitest";
import { historyOf, STUCK_VERSION } from "../../../../tools/dist/histories/history.js";
import { play } from "../../../../tools/dist/histories/play.js";
import { startCluster } from "./support.ts";

const share = (amount, total, round) =>
  typeof amount === "number" ? amount : round((Number.parseInt(amount, 10) * total) / 100);

/** What must hold of each kind once its controller is at rest, whatever went before. */
const INVARIANTS = {
  Deployment({ strategy }, wish, { counts, pods, revisions }) {
    const surge = share(strategy.maxSurge ?? 0, wish.replicas, Math.ceil);
    expect(pods.length).toBeLessThanOrEqual(wish.replicas + surge);
    expect(counts.replicas ?? 0).toBe(pods.length);
    const numbers = revisions.map((revision) => Number.parseInt(revision, 10));
    expect(new Set(numbers).size).toBe(numbers.length);
    if (wish.isPaused || wish.version === STUCK_VERSION) return;
    const wanted = { image: `app:${wish.version}`, isReady: true };
    expect(pods).toEqual(Array(wish.replicas).fill(wanted));
  },
  ReplicaSet(_, wish, { counts, pods }) {
    expect([pods.length, counts.replicas ?? 0]).toEqual([wish.replicas, wish.replicas]);
  },
  StatefulSet({ isParallel, partition }, wish, { pods }) {
    const hostnames = pods.map(({ hostname }) => hostname);
    expect(new Set(hostnames).size).toBe(pods.length);
    if (!isParallel && pods.some(({ isReady }) => !isReady)) return;
    expect(hostnames).toEqual(Array.from({ length: wish.replicas }, (_, at) => `subject-${at}`));
    if (pods.some(({ isReady }) => !isReady)) return;
    for (const { image } of pods.slice(partition)) expect(image).toBe(`app:${wish.version}`);
  },
  DaemonSet(_, wish, { counts, pods }) {
    expect(counts).toMatchObject({ desiredNumberScheduled: 3, currentNumberScheduled: 3 });
    if (wish.version === STUCK_VERSION) return;
    expect(pods).toEqual(Array(3).fill({ image: `app:${wish.version}`, isReady: true }));
  },
  Job(_, wish, { counts, pods, conditions }) {
    const isIdle = wish.isPaused || conditions.some((it) => it.startsWith("Failed True"));
    expect(pods.length).toBe(isIdle ? 0 : Math.min(wish.replicas, 6 - (counts.failed ?? 0)));
    expect(counts.active ?? 0).toBe(pods.length);
  },
};

test.for([...Array(16).keys()])("random history %i keeps its kind's invariants", async (seed) => {
  const { cluster, engine, advance, errors } = await startCluster({ nodes: 0 });
  const history = historyOf(`invariants ${seed}`, 8);
  // Long enough for a DaemonSet's backoff after a failed Pod.
  const settle = () => advance(40_000, 20_000);
  for await (const { wish, seen } of play(history, { cluster, namespace: "history", settle })) {
    const { counts, pods } = seen;
    INVARIANTS[history.workload.kind](history.workload, wish, seen);
    expect(counts.observed).toBe(1);
    const ready = counts.readyReplicas ?? counts.ready ?? 0;
    if (history.workload.kind !== "DaemonSet") {
      expect(ready).toBe(pods.filter(({ isReady }) => isReady).length);
    }
  }

  // Once every deadline has passed, a day at rest has no write.
  await advance(2 * 3_600_000, 600_000);
  const { revision } = engine.state;
  await advance(24 * 3_600_000, 3_600_000);
  expect(engine.state.revision).toBe(revision);
  expect(errors).toEqual([]);
});
