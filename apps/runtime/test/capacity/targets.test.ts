// These also run on the API server that SLIPWAY_TEST_KUBECONFIG names. They share a file so that
// they take turns there: a controller serves the whole cluster.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { nameOf } from "@slipway/client";
import { Namespace, Pod, ServiceAccount } from "@slipway/client/kinds";
import { loadAll } from "js-yaml";
import { describe, expect, onTestFinished, test } from "vitest";
import { installCrds } from "../../dist/capacity/api/install.js";
import { POOLS, RESERVATIONS } from "../../dist/capacity/api/kinds.js";
import { eventually, startSlipway } from "../support/cli.ts";
import { startFaultyProxy, writeKubeconfig } from "../support/faulty-proxy.ts";
import { connect, startPlane } from "../support/plane.ts";
import {
  Auditor,
  choicesOf,
  hoursOverShare,
  overbookedHours,
  POOL_SPEC,
  randomSpec,
  runMortal,
  SHARED_POOL_SPEC,
  seeded,
} from "./race.ts";
import { handsOn, job, pool, reservation } from "./support.ts";

const REAL = process.env.SLIPWAY_TEST_KUBECONFIG;
const WRITE = { fieldManager: "test" };

/** A cluster with no capacity controller, and a name to use for a namespace and a pool. */
async function open(target) {
  const plane = target === "real" ? undefined : await startPlane({ mode: "copy" });
  const cluster = plane?.cluster ?? (await connect(REAL));
  const name = `capacity-${randomUUID().slice(0, 8)}`;
  await installCrds(cluster);
  await cluster.create(
    Namespace,
    { apiVersion: "v1", kind: "Namespace", metadata: { name } },
    WRITE,
  );
  onTestFinished(async () => {
    for (const resource of [Namespace, POOLS]) await cluster.delete(resource, { name });
  });
  return {
    cluster,
    name,
    kubeconfigFile: plane?.kubeconfigFile ?? REAL,
    ...handsOn(cluster, name),
  };
}

/** Every change to a resource from now on, until the test ends. */
async function record(cluster, resource, selection) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const events = [];
  let { resourceVersion } = await cluster.list(resource, selection);
  async function follow() {
    for (;;) {
      const options = { ...selection, resourceVersion, signal: stopping.signal };
      for await (const event of cluster.watch(resource, options)) {
        if (event.type !== "BOOKMARK") events.push(event);
        resourceVersion = event.object.metadata.resourceVersion;
      }
    }
  }
  follow().catch((error) => expect(stopping.signal.aborted, error.message).toBe(true));
  return events;
}

/** `verb group/resource`, as RBAC sees a request. */
function rightOf({ method, url, isWatch }) {
  const [path] = url.split("?");
  const [, group = "", plural, name, subresource] = path.match(
    /^\/(?:api|apis\/([^/]+))\/[^/]+(?:\/namespaces\/[^/]+)?\/([^/]+)(\/[^/]+)?(\/.+)?$/,
  );
  const reading = name ? "get" : "list";
  const verbs = { GET: isWatch ? "watch" : reading, PUT: "update", PATCH: "patch", POST: "create" };
  return `${verbs[method]} ${group}/${plural}${subresource ?? ""}`;
}

/** A Pod of a Job, as it is once the scheduler has found too little of a resource. */
async function createBlockedPod(cluster, { metadata, spec }, resource) {
  const { namespace, name, uid } = metadata;
  await cluster.apply(ServiceAccount, { metadata: { namespace, name } }, WRITE);
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name, uid, controller: true }];
  const pod = await cluster.create(Pod, {
    metadata: { namespace, name, ownerReferences },
    spec: { ...spec.template.spec, serviceAccountName: name },
  });
  const message = `0/1 nodes are available: 1 Insufficient ${resource}.`;
  const status = { conditions: [{ type: "PodScheduled", status: "False", message }] };
  await cluster.patch(
    Pod,
    nameOf(pod),
    { type: "merge", body: { status } },
    { subresource: "status" },
  );
}

describe.each(REAL ? ["embedded", "real"] : ["embedded"])("on the %s target", (target) => {
  test.each([1, 2])("two dying controllers never overbook or lose a booking (%i)", async (seed) => {
    const { cluster, name, put, remove, get } = await open(target);
    const ledgers = await record(cluster, POOLS, { fieldSelector: `metadata.name=${name}` });
    const history = await record(cluster, RESERVATIONS, { namespace: name });
    await put(pool(POOL_SPEC, name));
    const errors = [];
    const lives = [100, 200].map((offset) =>
      runMortal(cluster, seeded(seed + offset), (error) => errors.push(error)),
    );
    onTestFinished(() => Promise.all(lives.map((life) => life.stop())));

    const random = seeded(seed);
    const names = new Set();
    // The run proves something only if there was a fight.
    const hasFought = () => lives.every(({ deaths, conflicts }) => deaths >= 5 && conflicts >= 2);
    for (let step = 0; step < 150 || !hasFought(); step++) {
      const chosen = `r-${random(30)}`;
      if (random(4) === 0 && names.delete(chosen)) await remove("Reservation", chosen);
      else if (names.add(chosen)) await put(reservation(chosen, randomSpec(random, name), name));
      await delay(random(20));
    }
    for (const life of lives) life.calm();

    // In the end the ledger and the statuses agree, and whatever is refused truly does not fit.
    await eventually(async () => {
      const { items } = await cluster.list(RESERVATIONS, { namespace: name });
      const { entries } = (await get("CapacityPool", name)).status.ledger;
      const held = items.filter(({ status }) => status?.windows);
      expect(new Map(entries.map(({ uid, windows }) => [uid, windows]))).toEqual(
        new Map(held.map(({ metadata, status }) => [metadata.uid, status.windows])),
      );
      for (const { metadata, spec, status } of items) {
        expect(status?.observedGeneration).toBe(metadata.generation);
        if (status.conditions[0].status === "True") continue;
        const others = entries.filter(({ uid }) => uid !== metadata.uid);
        for (const windows of choicesOf(spec)) {
          expect(overbookedHours([...others, { ...spec, windows }])).not.toEqual([]);
        }
      }
      const seen = new Set(history.map(({ object }) => object.metadata.resourceVersion));
      expect(items.filter(({ metadata }) => !seen.has(metadata.resourceVersion))).toEqual([]);
    });

    const auditor = new Auditor();
    for (const event of history) auditor.observe(event);
    for (const { object } of ledgers) {
      expect(overbookedHours(object.status?.ledger.entries ?? [])).toEqual([]);
    }
    expect(errors).toEqual([]);
    expect(auditor.confirmed).toBeGreaterThan(10);
    expect(history.some(({ object }) => object.status?.phase === "Unschedulable")).toBe(true);
  });

  test("two dying controllers never pass a share", async () => {
    const { cluster, name, put, remove } = await open(target);
    const ledgers = await record(cluster, POOLS, { fieldSelector: `metadata.name=${name}` });
    await put(pool(SHARED_POOL_SPEC, name));
    const errors = [];
    const lives = [3, 4].map((seed) => runMortal(cluster, seeded(seed), (it) => errors.push(it)));
    onTestFinished(() => Promise.all(lives.map((life) => life.stop())));

    const random = seeded(5);
    const names = new Set();
    const hasFought = () => lives.every(({ deaths, conflicts }) => deaths >= 3 && conflicts >= 2);
    for (let step = 0; step < 80 || !hasFought(); step++) {
      const chosen = `r-${random(20)}`;
      if (random(4) === 0 && names.delete(chosen)) await remove("Reservation", chosen);
      else if (names.add(chosen)) await put(reservation(chosen, randomSpec(random, name), name));
      await delay(random(20));
    }
    for (const life of lives) life.calm();
    await eventually(async () => {
      const { items } = await cluster.list(RESERVATIONS, { namespace: name });
      expect(
        items.filter((it) => it.status?.observedGeneration !== it.metadata.generation),
      ).toEqual([]);
      expect(items.map(({ status }) => status.conditions[0].reason)).toContain("PolicyViolation");
    });
    const histories = ledgers.map(({ object }) => object.status?.ledger.entries ?? []);
    expect(histories.flatMap(hoursOverShare)).toEqual([]);
    expect(histories.at(-1).length).toBeGreaterThan(3);
    expect(errors).toEqual([]);
  });

  test("the controller needs each right in deploy/, no other, and stops on SIGTERM", async () => {
    const { cluster, name, kubeconfigFile, put, book, until, remove, warnings } =
      await open(target);
    const manifest = readFileSync(join(import.meta.dirname, "../../deploy/rbac.yaml"), "utf8");
    const objects = loadAll(manifest.replaceAll(/slipway-(system|capacity)/g, name));
    const { resources } = await cluster.discover();
    for (const object of objects) {
      const resource = resources.find(({ kind }) => kind === object.kind);
      await cluster.apply(resource, object, WRITE);
    }
    const proxy = await startFaultyProxy(kubeconfigFile);
    const identity = { as: `system:serviceaccount:${name}:${name}` };
    const file = writeKubeconfig(proxy.cluster, { token: "proxied", ...identity });
    const running = startSlipway(["controller", "--kubeconfig", file, "--metrics-port", "0"]);
    const logs = () => running.output.stderr.trim().split("\n").filter(Boolean).map(JSON.parse);
    const metrics = await eventually(() => logs().find(({ msg }) => msg === "Running.").metrics);

    await put(pool({}, name));
    await put(job("a", { namespace: name, suspend: true }));
    await book("a", { pool: name, jobSelector: { matchLabels: { run: "a" } } });
    await until("Job", "a", { spec: { suspend: false } });
    await remove("Reservation", "a");
    await until("Job", "a", { spec: { suspend: true } });
    await until("CapacityPool", name, { status: { bookings: 0 } });
    await eventually(async () => expect(await warnings()).toHaveLength(1));

    // The released role was enough until here.
    expect(proxy.requests.map(rightOf).filter((it) => /pods|nodes/.test(it))).toEqual([]);
    const gpu = "example.com/gpu";
    await put(pool({ capacity: { [gpu]: 1 }, policy: { guard: [gpu] } }, name));
    const containers = [{ name: "main", image: "example", resources: { limits: { [gpu]: 1 } } }];
    await put(job("unbooked", { namespace: name, pod: { containers } }));
    const booked = await put(job("b", { namespace: name, suspend: true, pod: { containers } }));
    const jobSelector = { matchLabels: { run: "b" } };
    await book("b", { pool: name, resources: { [gpu]: 1 }, jobSelector });
    await until("Job", "unbooked", { spec: { suspend: true } });
    await until("Job", "b", { spec: { suspend: false } });
    await createBlockedPod(cluster, booked, gpu);
    await eventually(() => expect(proxy.requests.map(rightOf)).toContain("list /nodes"));
    await remove("Reservation", "b");
    await until("Job", "unbooked", { spec: { suspend: false } });

    expect(metrics).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const scraped = await (await fetch(metrics)).text();
    expect(scraped).toMatch(/^slipway_reconcile_seconds_count\{kind="CapacityPool"\} [1-9]/m);
    expect(scraped).toMatch(/^slipway_reservations \d/m);
    expect((await fetch(new URL("/healthz", metrics))).status).toBe(200);
    running.child.kill("SIGTERM");
    expect((await running.exited).code).toBe(0);
    expect(logs().filter(({ level }) => level !== "info")).toEqual([]);

    const { rules } = objects.find(({ kind }) => kind === "ClusterRole");
    const granted = rules.flatMap(({ apiGroups: [group], resources, verbs }) =>
      resources.flatMap((resource) => verbs.map((verb) => `${verb} ${group}/${resource}`)),
    );
    expect(new Set(proxy.requests.map(rightOf))).toEqual(new Set(granted));
  });
});
