import { expect, test } from "vitest";
import { decideStatefulSet } from "../../dist/controllers/workloads/stateful-set/decide.js";
import {
  NOW,
  pod,
  secondsAgo,
  statusIn,
  stored,
  template,
  workload,
  writesTo,
} from "./workload-objects.ts";

const PARALLEL = { podManagementPolicy: "Parallel" };
const ON_DELETE = { updateStrategy: { type: "OnDelete" } };
const partition = (at) => ({
  updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: at } },
});

/** `pods` are by ordinal: "-" for none, or a state, with "old" before it for the former revision. */
function decide(spec, pods, claim) {
  const all = { replicas: 3, ...partition(0), template: template("new"), ...spec };
  const owner = workload("StatefulSet", all, { status: { currentRevision: "old" } });
  const revisions = ["unused", "old", "new"].map((name, at) => {
    const data = { spec: { template: { ...template(name), $patch: "replace" } } };
    return stored("ControllerRevision", name, { owner, revision: at + 1, data });
  });
  const members = pods.flatMap((text, ordinal) => {
    const [state, revision = "new"] = text.split(" ").reverse();
    const name = `web-${ordinal}`;
    const labels = {
      "controller-revision-hash": revision,
      "statefulset.kubernetes.io/pod-name": name,
    };
    return state === "-" ? [] : pod(owner, name, state, { labels });
  });
  const facts = { pods: members, revisions, isNameTaken: () => false, claimNamed: () => claim };
  return decideStatefulSet(owner, facts, NOW);
}

const brief = ({ verb, object }) =>
  [verb, object.metadata.name, object.spec.containers?.[0].image].join(" ").trim();

// biome-ignore format: one row for each case
test.each([
  ["starts with the first", {}, [], ["create web-0 new"]],
  ["starts at ordinals.start", { ordinals: { start: 5 } }, ["ready"], ["create web-5 new"]],
  ["waits for each to be ready", {}, ["unready"], []],
  ["and available", { minReadySeconds: 10 }, ["fresh"], []],
  ["fills gaps first", {}, ["ready", "-", "ready", "ready"], ["create web-1 new"]],
  ["replaces a failed Pod", {}, ["ready", "failed"], ["delete web-1"]],
  ["shrinks from the top", { replicas: 1 }, ["ready", "ready", "ready"], ["delete web-2"]],
  ["one at a time", { replicas: 1 }, ["ready", "ready", "terminating"], []],
  ["not while a kept Pod is unready", { replicas: 1 }, ["unready", "ready"], []],
  ["nor past a lower unready one", { replicas: 0 }, ["unready", "unready"], []],
  ["in parallel, does all at once", PARALLEL, ["unready", "-", "failed", "ready"], ["create web-1 new", "delete web-2", "delete web-3"]],
  ["updates from the top", {}, ["old ready", "old ready", "ready"], ["delete web-1"]],
  ["once the last is ready", PARALLEL, ["old ready", "old ready", "unready"], []],
  ["stops at the partition", partition(2), ["old ready", "old ready", "ready"], []],
  ["keeps the old template below it", partition(2), ["old ready", "-", "ready"], ["create web-1 old"]],
  ["OnDelete deletes nothing", ON_DELETE, ["old ready", "old ready", "old ready"], []],
  ["but updates what is deleted", ON_DELETE, ["-", "old ready", "old ready"], ["create web-0 new"]],
])("a StatefulSet %s", (_title, spec, pods, expected) => {
  expect(writesTo("Pod", decide(spec, pods)).map(brief)).toEqual(expected);
});

test("a million replicas are begun in a bounded burst", () => {
  expect(writesTo("Pod", decide({ ...PARALLEL, replicas: 1e6 }, []))).toHaveLength(500);
});

test.each([
  [["old ready", "ready", "ready"], { currentRevision: "old", currentReplicas: 1 }],
  [["unready", "ready", "ready"], { currentRevision: "old", currentReplicas: 0 }],
  [["ready", "ready", "ready"], { currentRevision: "new", currentReplicas: 3 }],
])("with the Pods %j the status has %j", (pods, expected) => {
  expect(statusIn(decide({}, pods))).toMatchObject({ updateRevision: "new", ...expected });
});

test("the history limit spares revisions that are in use", () => {
  const writes = writesTo("ControllerRevision", decide({ revisionHistoryLimit: 0 }, ["old ready"]));
  expect(writes.map(brief)).toEqual(["delete unused"]);
});

const retaining = (whenScaled, whenDeleted, replicas) => ({
  replicas,
  volumeClaimTemplates: [{ metadata: { name: "data" } }],
  persistentVolumeClaimRetentionPolicy: { whenScaled, whenDeleted },
});
const claimOf = (owner, metadata) =>
  stored("PersistentVolumeClaim", "data-web-0", { owner, metadata });
const SET = stored("StatefulSet", "web");

test.each([
  ["Retain", "Retain", 1, SET, []],
  ["Retain", "Delete", 0, undefined, ["web"]],
  ["Delete", "Retain", 1, undefined, undefined],
  ["Delete", "Delete", 0, SET, ["web-0"]],
  ["Delete", "Delete", 1, stored("Database", "other"), undefined],
])("whenScaled %s, whenDeleted %s and %i replicas", (scaled, deleted, replicas, owner, owners) => {
  const decision = decide(retaining(scaled, deleted, replicas), ["ready"], claimOf(owner));
  const [write] = writesTo("PersistentVolumeClaim", decision);
  expect(write?.patch.body.metadata.ownerReferences.map(({ name }) => name)).toEqual(owners);
});

test.each([
  ["is being deleted", claimOf(undefined, { deletionTimestamp: secondsAgo(1) })],
  ["belongs to its predecessor", claimOf(stored("Pod", "web-0"))],
])("no Pod is made while its claim %s", (_title, claim) => {
  expect(writesTo("Pod", decide(retaining("Delete", "Retain", 1), [], claim))).toEqual([]);
});
