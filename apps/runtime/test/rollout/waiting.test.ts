import { APIService } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { describe, expect, test } from "vitest";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { applyRollout } from "../../dist/rollout/apply.js";
import { eventually } from "../support/cli.ts";
import { startPlane } from "../support/plane.ts";
import { denied, manifestsOf, onEveryTarget, outcomes, resultFor, unique } from "./harness.ts";
import * as o from "./objects.ts";

const after = o.inGroup(1, o.configMap("after"));
const waitingOn = (t, pattern) => eventually(() => expect(t.waits().at(-1)).toMatch(pattern));
const extensionApi = o.object("apiregistration.k8s.io/v1", "APIService", "v1.ext.example.com", {
  spec: {
    group: "ext.example.com",
    version: "v1",
    groupPriorityMinimum: 100,
    versionPriority: 100,
    service: { namespace: "default", name: "ext" },
  },
});

onEveryTarget((open) => {
  test.each(["watching", "polling"])(
    "a group waits for the one before, and says why, by %s",
    async (how) => {
      const t = await open();
      if (how === "polling")
        t.intercept = ({ method }) => (method === "list" ? Promise.reject(denied()) : undefined);
      const applying = t.apply([after, o.gate("gate")]);
      await waitingOn(t, /gate: self.data.open == 'yes' is not true/);
      expect(await t.get(after)).toBeUndefined();
      await t.edit(o.gate("gate"), { data: { open: "yes" } });
      expect((await applying).objects.map(({ name }) => name)).toEqual(["gate", "after"]);
    },
  );

  test("a prerequisite Job must complete, and one that fails blocks what follows", async () => {
    const t = await open();
    const applying = t.apply([o.job("good"), after]);
    await waitingOn(t, /has not started/);
    await t.setStatus(o.job("good"), o.JOB_STATUS.started);
    await waitingOn(t, /has not completed/);
    await t.setStatus(o.job("good"), o.JOB_STATUS.complete);
    expect(outcomes(await applying)).toEqual({ good: "created", after: "created" });

    const failing = t.apply([o.job("bad"), after]);
    await waitingOn(t, /bad: /);
    await t.setStatus(o.job("bad"), o.JOB_STATUS.failed);
    expect((await failing).objects).toMatchObject([
      { outcome: "failed", message: expect.stringMatching(/out of tries/) },
      { outcome: "blocked" },
    ]);
  });

  test("Eno's expressions must all hold, and may give a list of conditions", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const blue = o.annotated(widget("blue"), {
      "eno.azure.io/readiness": "self.status.conditions.filter(c, c.type == 'Up')",
      "eno.azure.io/readiness-count": "self.status.count > 1",
    });
    const applying = t.apply([crd(), blue], { wait: "all" });
    await waitingOn(t, /blue: self.status.conditions/);
    await t.setStatus(blue, { count: 1, conditions: [{ type: "Up", status: "True" }] });
    await waitingOn(t, /blue: self.status.count > 1 is not true$/);
    await t.setStatus(blue, { count: 2 });
    expect(outcomes(await applying).blue).toBe("created");
  });

  test("the final wait skips suspended Jobs and claims that wait for a consumer", async () => {
    const t = await open();
    const fields = { provisioner: "example.com/disk", volumeBindingMode: "WaitForFirstConsumer" };
    const lazy = await t.create(o.object("storage.k8s.io/v1", "StorageClass", unique(), fields));
    const input = [
      o.job("later", { suspend: true }),
      o.claim("disk", { storageClassName: lazy.metadata.name }),
    ];
    const report = await t.apply(input, { wait: "all" });
    expect(["later", "disk"].map((name) => resultFor(report, name))).toMatchObject([
      { outcome: "created", message: "it is suspended" },
      { outcome: "created", message: "it is bound once a Pod uses it" },
    ]);
  });

  test("a failed Pod blocks the next wave", async () => {
    const t = await open();
    const spec = { restartPolicy: "Never", containers: [{ name: "main", image: "task:1" }] };
    const pod = o.object("v1", "Pod", "task", { spec });
    const applying = t.apply([pod, after]);
    await waitingOn(t, /^task: /);
    await t.setStatus(pod, { phase: "Failed", reason: "Evicted", message: "no disk" });
    expect((await applying).objects).toMatchObject([
      { outcome: "failed", message: "it has failed: Evicted (no disk)" },
      { outcome: "blocked" },
    ]);
  });

  describe("a Job with a TTL", () => {
    const job = o.job("brief", { ttlSecondsAfterFinished: 0 });

    /** Ends the Job and removes it before the rollout has taken its first look. */
    function vanishesAtOnce(t, status) {
      let vanishing;
      async function vanish() {
        await t.setStatus(job, status);
        // On a real cluster the TTL controller may be quicker.
        await t.remove(job).catch(() => {});
        await eventually(async () => expect(await t.get(job)).toBeUndefined());
      }
      t.intercept = async ({ kind }) => {
        if (kind !== "Job" || !t.writes.includes("apply brief") || t.waits().length === 0) return;
        vanishing ??= vanish();
        await vanishing;
      };
    }

    test.each([
      ["complete", { outcome: "created" }, "created"],
      ["failed", { outcome: "failed", message: expect.stringMatching(/out of tries/) }, "blocked"],
      ["started", { outcome: "failed", message: expect.stringMatching(/was deleted/) }, "blocked"],
    ])("that goes when it is %s is judged by its last state", async (status, result, outcome) => {
      const t = await open();
      vanishesAtOnce(t, o.JOB_STATUS[status]);
      expect((await t.apply([job, after])).objects).toMatchObject([result, { outcome }]);
    });

    test("whose end cannot be seen has not succeeded", async () => {
      const t = await open();
      vanishesAtOnce(t, o.JOB_STATUS.complete);
      t.watch = () => {
        throw denied();
      };
      expect((await t.apply([job, after])).objects).toMatchObject([
        { outcome: "failed", message: "it was deleted before it was seen to complete" },
        { outcome: "blocked" },
      ]);
    });
  });

  test("at the deadline, what is not ready has failed and says why", async () => {
    const t = await open();
    const clock = new ManualClock(Date.now());
    const applying = t.apply([o.deployment("web", { replicas: 1 }), after], {
      clock,
      timeoutMs: 1000,
    });
    await waitingOn(t, /^web: /);
    clock.advance(1000);
    const report = await applying;
    expect(outcomes(report)).toEqual({ web: "failed", after: "blocked" });
    expect([report.error, resultFor(report, "web").message]).toEqual([
      "Timed out after 1s.",
      expect.stringMatching(/timed out waiting/),
    ]);
  });

  test("an interrupted run reports what it did", async () => {
    const t = await open();
    const interrupt = new AbortController();
    const applying = t.apply([o.gate("gate"), after], { signal: interrupt.signal });
    await waitingOn(t, /^gate: /);
    interrupt.abort(new Error("Interrupted."));
    expect(await applying).toMatchObject({
      objects: [{ outcome: "created", ready: false }, { outcome: "blocked" }],
      error: "Interrupted.",
    });
    expect(await t.get(after)).toBeUndefined();
  });

  test("an object that is still being deleted is waited for, and then created", async () => {
    const t = await open();
    const dying = await t.create(
      o.withMetadata(o.configMap("again"), { finalizers: ["example.com/hold"] }),
    );
    await t.remove(dying);
    const applying = t.apply([o.configMap("again")]);
    await waitingOn(t, /example.com\/hold/);
    await t.edit(dying, { metadata: { finalizers: null } });
    expect(outcomes(await applying)).toEqual({ again: "created" });
    expect((await t.get(dying)).metadata.deletionTimestamp).toBeUndefined();
  });
});

onEveryTarget(
  (open) => {
    const inWave = (wave, base) => o.annotated(base, { "argocd.argoproj.io/sync-wave": `${wave}` });

    test("an unavailable APIService holds up the next wave", async () => {
      const t = await open();
      const applying = t.apply([extensionApi, inWave(1, o.configMap("after"))]);
      await waitingOn(t, /not available yet/);
      const report = (status) => {
        const body = { status: { conditions: [{ type: "Available", status }] } };
        const { name } = extensionApi.metadata;
        return t.cluster.patch(
          APIService,
          name,
          { type: "merge", body },
          { subresource: "status" },
        );
      };
      await report("False");
      await waitingOn(t, /Available is False/);
      expect(await t.get(after)).toBeUndefined();
      await report("True");
      expect(outcomes(await applying).after).toBe("created");
    });
  },
  // There it would break discovery for the tests that run beside it.
  { but: "real" },
);

test("the simulation gives whatever a sync wave waits for", async () => {
  const { cluster } = await startPlane({ simulate: true });
  const containers = [{ name: "main", image: "task:1" }];
  const backend = { service: { name: "front", port: { number: 80 } } };
  const first = [
    extensionApi,
    o.object("v1", "Pod", "task", { spec: { restartPolicy: "Never", containers } }),
    o.object("v1", "Service", "front", { spec: { type: "LoadBalancer", ports: [{ port: 80 }] } }),
    o.object("networking.k8s.io/v1", "Ingress", "door", { spec: { defaultBackend: backend } }),
  ].map((it) => o.annotated(it, { "argocd.argoproj.io/sync-wave": "-1" }));
  const options = { cluster, pool: sharedPool(), namespace: "default", timeoutMs: 60_000 };
  const { objects } = await applyRollout(manifestsOf([...first, after]), options);
  expect(objects.map(({ outcome }) => outcome)).toEqual(Array(5).fill("created"));
});
