import { describe, expect, test } from "vitest";
import { decideDeployment } from "../../dist/controllers/workloads/deployment/decide.js";
import {
  NOW,
  secondsAgo,
  statusIn,
  stored,
  template,
  workload,
  writesTo,
} from "./workload-objects.ts";

const KEY = "deployment.kubernetes.io";
const RECREATE = { strategy: { type: "Recreate" } };
const rolling = (maxSurge, maxUnavailable) => ({
  strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge, maxUnavailable } },
});

/**
 * `sets` are "available/size", oldest first, of the images 1, 2 and so on. They were last sized
 * for `sizedFor`: the replicas, and those with the surge. The Deployment has the last one's image.
 */
function decide(spec, sets, { sizedFor, status, image = sets.length, ...facts } = {}) {
  const defaults = { ...rolling("25%", "25%"), progressDeadlineSeconds: 600 };
  const all = { ...defaults, template: template(`web:${image}`), ...spec };
  const owner = workload("Deployment", all, { status });
  const replicaSets = sets.map((text, at) => {
    const [availableReplicas, replicas] = text.split("/").map(Number);
    const annotations = { [`${KEY}/revision`]: `${at + 1}` };
    if (sizedFor) annotations[`${KEY}/desired-replicas`] = `${sizedFor[0]}`;
    if (sizedFor) annotations[`${KEY}/max-replicas`] = `${sizedFor[1]}`;
    return stored("ReplicaSet", `${at + 1}`, {
      owner,
      metadata: { annotations },
      spec: { replicas, template: template(`web:${at + 1}`) },
      status: { replicas, availableReplicas, observedGeneration: 1 },
    });
  });
  const given = { replicaSets, isNameTaken: () => false, hasRunningPods: () => false, ...facts };
  return decideDeployment(owner, given, NOW);
}

function sizesAfter(spec, sets, options) {
  const sizes = sets.map((text) => Number(text.split("/")[1]));
  for (const { verb, object } of writesTo("ReplicaSet", decide(spec, sets, options))) {
    if (verb === "create") sizes.push(object.spec.replicas);
    else sizes[object.metadata.name - 1] = verb === "delete" ? "deleted" : object.spec.replicas;
  }
  return sizes;
}

// biome-ignore format: one row for each case
test.each([
  ["starts at full size", { replicas: 10 }, [], { image: 1 }, [10]],
  ["surges by a share, rounded up", { replicas: 10 }, ["10/10"], { image: 2 }, [10, 3]],
  ["gives up a share, rounded down", { replicas: 10 }, ["10/10", "0/3"], {}, [8, 3]],
  ["fills the room that it has made", { replicas: 10 }, ["8/8", "0/3"], {}, [8, 5]],
  ["waits for new Pods", { replicas: 10 }, ["8/8", "0/5"], {}, [8, 5]],
  ["distrusts a status that lags", { replicas: 10 }, ["10/8", "0/5"], {}, [8, 5]],
  ["drops unavailable replicas first", { replicas: 10 }, ["8/8", "0/5", "0/0"], {}, [8, 0, 0]],
  ["then the oldest", { replicas: 4, ...rolling(1, 0) }, ["2/2", "2/2", "1/1"], {}, [1, 2, 1]],
  ["moves when both limits come to 0", { replicas: 2, ...rolling(0, "1%") }, ["2/2", "0/0"], {}, [1, 0]],
  ["Recreate empties the old first", { replicas: 3, ...RECREATE }, ["3/3"], { image: 2 }, [0]],
  ["Recreate waits for terminating Pods", { replicas: 3, ...RECREATE }, ["0/0"], { image: 2, hasRunningPods: () => true }, [0]],
  ["Recreate then starts all", { replicas: 3, ...RECREATE }, ["0/0"], { image: 2 }, [0, 3]],
  ["paused, it ignores a new template", { replicas: 3, paused: true }, ["3/3"], { image: 2 }, [3]],
  ["paused, it still scales", { replicas: 5, paused: true }, ["3/3"], { image: 2 }, [5]],
  ["scales up in proportion", { replicas: 30, ...rolling(3, 2) }, ["8/8", "0/5"], { sizedFor: [10, 13] }, [20, 13]],
  ["scales down in proportion", { replicas: 4, ...rolling(3, 2) }, ["8/8", "0/5"], { sizedFor: [10, 13] }, [4, 3]],
  ["scales to nothing, with no surge", { replicas: 0, ...rolling(3, 2) }, ["8/8", "0/5"], { sizedFor: [10, 13] }, [0, 0]],
  ["prunes its history once complete", { replicas: 1, revisionHistoryLimit: 1 }, ["0/0", "0/0", "1/1"], {}, ["deleted", 0, 1]],
  ["but not before", { replicas: 1, revisionHistoryLimit: 0 }, ["0/0", "0/1"], {}, [0, 1]],
])("a Deployment: %s", (_title, spec, sets, options, expected) => {
  expect(sizesAfter(spec, sets, options)).toEqual(expected);
});

test("a rollback gives the old ReplicaSet the next revision", () => {
  const [{ object }] = writesTo(
    "ReplicaSet",
    decide({ replicas: 1 }, ["0/0", "1/1"], { image: 1 }),
  );
  expect(object.metadata).toMatchObject({
    name: "1",
    annotations: { [`${KEY}/revision`]: "3", [`${KEY}/revision-history`]: "1" },
  });
});

test("revisions are counted in 64 bits", () => {
  const owner = workload("Deployment");
  const metadata = { annotations: { [`${KEY}/revision`]: "9007199254740994" } };
  const replicaSets = [stored("ReplicaSet", "adopted", { owner, metadata })];
  const [{ object }] = writesTo("ReplicaSet", decide({ replicas: 1 }, [], { replicaSets }));
  expect(object.metadata.annotations[`${KEY}/revision`]).toBe("9007199254740995");
});

test("a name that is taken counts as a collision", () => {
  const nameIn = (decision) => writesTo("ReplicaSet", decision)[0].object.metadata.name;
  const first = nameIn(decide({ replicas: 1 }, []));
  const decision = decide({ replicas: 1 }, [], { isNameTaken: (name) => name === first });
  expect(nameIn(decision)).toMatch(/^web-[4-9bcdf]+$/);
  expect(nameIn(decision)).not.toBe(first);
  expect(statusIn(decision).collisionCount).toBe(1);
});

describe("Progressing", () => {
  const STUCK = ["2/2", "0/1"];
  const was = (reason, status, age) => ({
    replicas: 3,
    updatedReplicas: 1,
    availableReplicas: 2,
    conditions: [{ type: "Progressing", status, reason, lastUpdateTime: secondsAgo(age) }],
  });
  const updating = (age) => was("ReplicaSetUpdated", "True", age);
  const timedOut = was("ProgressDeadlineExceeded", "False", 900);

  // biome-ignore format: one row for each case
  test.each([
    ["within the deadline", {}, STUCK, updating(590), "ReplicaSetUpdated", 10],
    ["at the deadline", {}, STUCK, updating(600), "ProgressDeadlineExceeded"],
    ["with progress after it", {}, ["2/2", "1/1"], timedOut, "ReplicaSetUpdated", 600],
    ["when complete", {}, ["0/0", "2/2"], updating(900), "NewReplicaSetAvailable"],
    ["when Pods fail afterwards", {}, ["0/0", "0/2"], was("NewReplicaSetAvailable", "True", 900), "NewReplicaSetAvailable"],
    ["when paused", { paused: true }, STUCK, updating(900), "DeploymentPaused"],
    ["when paused too late", { paused: true }, STUCK, timedOut, "ProgressDeadlineExceeded"],
    ["when resumed", {}, STUCK, was("DeploymentPaused", "Unknown", 900), "DeploymentResumed", 600],
    ["with no deadline", { progressDeadlineSeconds: 2 ** 31 - 1 }, STUCK, updating(900), undefined],
  ])("%s", (_title, spec, sets, status, reason, secondsLeft) => {
    const decision = decide({ replicas: 2, ...spec }, sets, { status });
    const progress = statusIn(decision).conditions.find(({ type }) => type === "Progressing");
    expect(progress?.reason).toBe(reason);
    expect(decision.wakeAt).toBe(secondsLeft && NOW + secondsLeft * 1000);
  });

  test("says that the ReplicaSet was refused", () => {
    const decision = decide({ replicas: 1 }, []);
    const actions = decision.ifRefused(writesTo("ReplicaSet", decision)[0], "exceeded quota");
    const message = expect.stringMatching(/^Failed to create new replica set "web-.*quota$/);
    expect(statusIn({ actions }).conditions).toMatchObject([
      { status: "False", reason: "ReplicaSetCreateError", message },
    ]);
  });
});
