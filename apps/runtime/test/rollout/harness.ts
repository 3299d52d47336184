import { randomUUID } from "node:crypto";
import { ApiError } from "@slipway/client";
import { dump } from "js-yaml";
import { describe, onTestFinished } from "vitest";
import { openScratch } from "../../dist/control-plane/scratch.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { parseManifests } from "../../dist/manifests/parse-manifests.js";
import { applyRollout } from "../../dist/rollout/apply.js";
import { deleteManifests, deleteRollout } from "../../dist/rollout/delete.js";
import { planRollout } from "../../dist/rollout/plan/plan.js";
import { decodeRecord } from "../../dist/rollout/record/record-format.js";
import { connect, startPlane } from "../support/plane.ts";

const REAL = process.env.SLIPWAY_TEST_KUBECONFIG;
const WRITES = ["apply", "create", "replace", "patch", "delete"];
const PLURALS = { NetworkPolicy: "networkpolicies", StorageClass: "storageclasses" };
const CLUSTER_SCOPED =
  /^(Namespace|CustomResourceDefinition|PersistentVolume|StorageClass|CapacityPool|ClusterRole)$/;

/** On none of these does a Pod run, so tests write the statuses that they wait for. */
const TARGETS = {
  embedded: () => startPlane(),
  async remote() {
    const { kubeconfigFile } = await startPlane();
    return { cluster: await connect(kubeconfigFile), kubeconfigFile };
  },
  ...(REAL && { real: async () => ({ cluster: await connect(REAL), kubeconfigFile: REAL }) }),
};

/** Declares the tests once for each target. `open()` gives the current test a namespace on it. */
export function onEveryTarget(declare, { but } = {}) {
  describe.each(Object.keys(TARGETS).filter((name) => name !== but))("%s", (name) => {
    declare(async () => harnessOn(await TARGETS[name]()), name);
  });
}

/** A target with no controllers at all, for tests that play the controller themselves. */
export async function openBare() {
  const scratch = await openScratch(sharedPool());
  onTestFinished(() => scratch.close());
  return harnessOn(scratch);
}

export const unique = () => `t${randomUUID().slice(0, 8)}`;

export const yamlOf = (objects) => objects.map((it) => dump(it, { noRefs: true })).join("---\n");

/** Takes objects, or YAML text. */
export function manifestsOf(input) {
  const text = typeof input === "string" ? input : yamlOf(input);
  const { manifests, problems } = parseManifests(text, "app.yaml");
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return manifests;
}

/** By name, in the order finished. */
export function outcomes({ objects }) {
  return Object.fromEntries(objects.map(({ name, outcome }) => [name, outcome]));
}

export const resultFor = ({ objects }, name) => objects.find((result) => result.name === name);

export const denied = (message = "not allowed") =>
  new ApiError({ code: 403, reason: "Forbidden", message });

function resourceOf({ apiVersion, kind }) {
  const [version, group = ""] = apiVersion.split("/").reverse();
  const plural = PLURALS[kind] ?? `${kind.toLowerCase()}s`;
  return { group, version, kind, plural, namespaced: !CLUSTER_SCOPED.test(kind) };
}

/** Notes each call, and lets `intercept` act before it, or answer in its place. */
function spyOn(cluster, spy) {
  const spied = {
    namespace: cluster.namespace,
    watch: (...args) => (spy.watch ?? cluster.watch).apply(cluster, args),
    async *pages(...args) {
      await spy.intercept?.({ method: "list", kind: args[0].kind, args });
      yield* cluster.pages(...args);
    },
  };
  for (const method of ["discover", "openApi", "get", "list", "logs", ...WRITES]) {
    spied[method] = async (...args) => {
      const { kind } = args[0] ?? {};
      const name = args[1]?.metadata?.name ?? args[1]?.name;
      const call = { method, kind, name, args, isDry: args.at(-1)?.dryRun === true };
      const isWrite = WRITES.includes(method) && !call.isDry && kind !== "SelfSubjectReview";
      const log = name?.startsWith("slipway-") ? spy.bookkeeping : spy.writes;
      if (isWrite) log.push(`${method} ${name}`);
      return (await spy.intercept?.(call)) ?? cluster[method](...args);
    };
  }
  return spied;
}

export async function harnessOn({ cluster, kubeconfigFile }) {
  const namespace = unique();
  const address = (object) => ({ namespace, ...object.metadata });
  const placed = (object) =>
    resourceOf(object).namespaced ? { ...object, metadata: address(object) } : object;

  const it = {
    cluster,
    kubeconfigFile,
    namespace,
    /** What rollouts have tried to store, such as `apply web`. */
    writes: [],
    /** The same for their records and revisions. */
    bookkeeping: [],
    progress: [],
    intercept: undefined,
    options: (more) => ({
      cluster: spyOn(cluster, it),
      pool: sharedPool(),
      namespace,
      wait: "prerequisites",
      timeoutMs: 60_000,
      onProgress: (progress) => it.progress.push(progress),
      openScratch: () => openScratch(sharedPool()),
      ...more,
    }),
    apply: (input, more) => applyRollout(manifestsOf(input), it.options(more)),
    plan: (input, more) => planRollout(manifestsOf(input), it.options(more)),
    deleteNamed: (name, more) => deleteRollout(it.options({ name, ...more })),
    deleteListed: (input, more) => deleteManifests(manifestsOf(input), it.options(more)),
    warnings: () => it.progress.flatMap(({ type, text }) => (type === "warning" ? text : [])),
    waits: () =>
      it.progress.flatMap((p) => (p.type === "waiting" ? `${p.object.name}: ${p.why}` : [])),

    /** What the record of a rollout says. */
    async record(name = "app") {
      const stored = await it.get({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: `slipway-${name}` },
      });
      return stored && decodeRecord(stored);
    },
    names: async (apiVersion, kind) =>
      (await cluster.list(resourceOf({ apiVersion, kind }), { namespace })).items
        .map(({ metadata }) => metadata.name)
        .filter((name) => name !== "kube-root-ca.crt"),

    // What others do to the cluster.
    get: (object) => cluster.get(resourceOf(object), address(object)),
    create: (object, fieldManager = "other") =>
      cluster.create(resourceOf(object), placed(object), { fieldManager }),
    edit: (object, body, fieldManager = "other", subresource = undefined) =>
      cluster.patch(
        resourceOf(object),
        address(object),
        { type: "merge", body },
        { fieldManager, subresource },
      ),
    setStatus: (object, status) => it.edit(object, { status }, "controller", "status"),
    applyAs: (fieldManager, object) =>
      cluster.apply(resourceOf(object), placed(object), { fieldManager, force: true }),
    remove: (object) => cluster.delete(resourceOf(object), address(object)),
  };
  await it.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  return it;
}
