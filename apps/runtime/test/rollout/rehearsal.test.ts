import { Pod } from "@slipway/client/kinds";
import { describe, expect, onTestFinished, test } from "vitest";
import { openEmbedded } from "../../dist/control-plane/embedded.js";
import { openRehearsal } from "../../dist/control-plane/rehearsal.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { slipway, tempFolder } from "../support/cli.ts";
import { denied, harnessOn, outcomes, resultFor, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const web = (cpu, { replicas = 2, name = "web", ...more } = {}) =>
  o.deployment(name, { replicas, container: { resources: { requests: { cpu } } }, ...more });
const quota = (hard, status) =>
  o.object("v1", "ResourceQuota", "limits", { spec: { hard }, ...(status && { status }) });
const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const job = (name) => withSpec(o.job(name), { managedBy: "kubernetes.io/job-controller" });
const ofKind = (kind, { spec: { selector, template }, metadata }, spec) =>
  o.object("apps/v1", kind, metadata.name, { spec: { selector, template, ...spec } });

const GROUP = "admissionregistration.k8s.io/v1";
const POD_RULE = {
  apiGroups: [""],
  apiVersions: ["v1"],
  operations: ["CREATE"],
  resources: ["pods"],
};
const noLatest = [
  o.object(GROUP, "ValidatingAdmissionPolicy", "no-latest", {
    spec: {
      matchConstraints: { resourceRules: [POD_RULE] },
      validations: [
        {
          expression: "object.spec.containers.all(c, !c.image.endsWith(':latest'))",
          message: "pin the image",
        },
      ],
    },
  }),
  o.object(GROUP, "ValidatingAdmissionPolicyBinding", "no-latest", {
    spec: { policyName: "no-latest", validationActions: ["Deny"] },
  }),
];

/** A target with one Node of 32 CPUs. */
async function openCluster() {
  const embedded = await openEmbedded({ pool: sharedPool(), nodes: 1 });
  onTestFinished(() => embedded.close());
  const t = await harnessOn(embedded);
  const rehearsal = { open: () => openRehearsal(sharedPool()) };
  return Object.assign(t, {
    run: async (input) =>
      expect((await t.apply(input, { wait: "all" })).objects.filter((it) => it.file)).toEqual([]),
    rehearse: (input, more) => t.plan(input, { rehearsal, ...more }),
  });
}

function expectFailure(plan, name, cause) {
  const message = expect.stringMatching(cause);
  expect(resultFor(plan, name)).toMatchObject({ outcome: "failed", predicted: true, message });
}

describe("against a cluster", () => {
  test("a rehearsal finds each kind of refusal, writes nothing and lists no Secret", async () => {
    const t = await openCluster();
    await t.run(noLatest);
    const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
    await t.edit(o.namespace(t.namespace), { metadata: { labels } });
    const listed = [];
    t.intercept = ({ method, kind }) => void (method === "list" && listed.push(kind));
    t.writes.length = 0;
    const plan = await t.rehearse([
      web("1", { name: "sound", pod: { imagePullSecrets: [{ name: "registry" }] } }),
      o.deployment("secretive", {
        replicas: 1,
        container: { envFrom: [{ secretRef: { name: "db" } }] },
      }),
      job("task"),
      web("1", { name: "unpinned", image: "web:latest" }),
      ofKind("DaemonSet", web("1", { name: "prying", pod: { hostPID: true } })),
      ofKind("StatefulSet", web("64", { name: "huge" })),
      web("1", { name: "nameless", pod: { serviceAccountName: "absent" } }),
    ]);

    expect(outcomes(plan)).toMatchObject({
      sound: "created",
      secretive: "created",
      task: "created",
    });
    expectFailure(plan, "unpinned", /no-latest.*pin the image/);
    expectFailure(plan, "prying", /violates PodSecurity.*hostPID/);
    expectFailure(plan, "huge", /0\/1 nodes are available: 1 Insufficient cpu/);
    expectFailure(plan, "nameless", /serviceaccount "absent" not found/);
    expect([t.writes, listed.includes("Pod"), listed.includes("Secret")]).toEqual([
      [],
      true,
      false,
    ]);
  });

  test.each([
    ["a quota", [quota({ "requests.cpu": "2" }), web("1")], /exceeded quota: limits.*surge/],
    ["a Node", [web("30", { name: "other", replicas: 1 }), web("1")], /Insufficient cpu.*surge/],
  ])("the surge of a rolling update must fit %s", async (_, live, cause) => {
    const t = await openCluster();
    await t.run(live);
    const update = web("1", { image: "web:2" });
    expect(outcomes(await t.rehearse([web("1")]))).toEqual({ web: "unchanged" });
    expectFailure(await t.rehearse([update]), "web", cause);
    const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
    const inPlace = withSpec(update, {
      strategy,
      minReadySeconds: 3600,
      progressDeadlineSeconds: 4000,
    });
    expect(outcomes(await t.rehearse([inPlace]))).toEqual({ web: "changed" });
  });

  test("a rehearsed failure blocks what waits for it and the prune, but hides no other", async () => {
    const t = await openCluster();
    const options = { name: "app", prune: true };
    await t.apply([o.configMap("old")], options);
    const late = (object) => o.annotated(object, { "argocd.argoproj.io/sync-wave": "1" });
    const input = [
      web("64"),
      o.configMap("beside"),
      late(o.configMap("later")),
      late(web("64", { name: "worker" })),
      o.annotated(o.configMap("hook"), { "helm.sh/hook": "post-upgrade" }),
    ];
    const plan = await t.rehearse(input, options);
    expect(outcomes(plan)).toEqual({
      web: "failed",
      beside: "created",
      later: "blocked",
      worker: "failed",
      hook: "skipped",
    });
    const message = expect.stringMatching(/waits for Deployment .*web/);
    expect(resultFor(plan, "later")).toMatchObject({ intended: "created", message });
    expect(plan.unpruned).toMatchObject([{ name: "old", outcome: "blocked", intended: "deleted" }]);
  });

  test("each CronJob runs once by itself, and its failure holds nothing up", async () => {
    const t = await openCluster();
    const jobSpec = (cpu, more) => {
      const pod = web(cpu, more).spec.template.spec;
      return { template: { spec: { ...pod, restartPolicy: "Never" } } };
    };
    const cronJob = (name, spec, more) =>
      o.object("batch/v1", "CronJob", name, {
        spec: { schedule: "@yearly", jobTemplate: { spec }, ...more },
      });
    const underWay = jobSpec("20");
    underWay.template.metadata = { annotations: { "slipway.dev/simulate-after": "1h" } };
    await t.run(noLatest);
    await t.apply([o.object("batch/v1", "Job", "first-29000000", { spec: underWay })]);
    const pods = async () => (await t.cluster.list(Pod, { namespace: t.namespace })).items;
    await expect
      .poll(pods, { timeout: 20_000 })
      .toMatchObject([{ spec: { nodeName: expect.any(String) } }]);
    const plan = await t.rehearse([
      cronJob("huge", jobSpec("64")),
      cronJob("first", jobSpec("20")),
      cronJob("second", jobSpec("20")),
      cronJob("unpinned", jobSpec("1", { image: "task:latest" })),
      cronJob("paused", jobSpec("64"), { suspend: true }),
      o.inGroup(1, o.configMap("later")),
    ]);
    expect(outcomes(plan)).toEqual({
      huge: "failed",
      first: "created",
      second: "created",
      unpinned: "failed",
      paused: "created",
      later: "created",
    });
    expectFailure(plan, "huge", /its Jobs would never finish.*Insufficient cpu/);
    expectFailure(plan, "unpinned", /pin the image/);
    expect(plan.rehearsal.unchecked).toEqual([]);
  });

  test("a Job that another controller manages is unchecked", async () => {
    const plan = await (await openCluster()).rehearse([o.job("remote")]);
    expect(outcomes(plan)).toEqual({ remote: "created" });
    expect(plan.rehearsal.unchecked).toEqual([expect.stringMatching(/example.com\/test makes/)]);
  });

  test("what may not be read is unchecked, and raises no alarm", async () => {
    const t = await openCluster();
    await t.run([quota({ "requests.cpu": "128" }), o.object("v1", "ServiceAccount", "runner")]);
    t.intercept = ({ method, kind }) => {
      if (method === "list" && ["Node", "ServiceAccount"].includes(kind)) throw denied();
    };
    const pod = { serviceAccountName: "runner", nodeSelector: { gpu: "yes" } };
    const plan = await t.rehearse([web("64", { pod })]);
    expect(outcomes(plan)).toEqual({ web: "created" });
    expect(plan.rehearsal.unchecked.join()).toMatch(
      /the cluster: Node,.*read in \w+: ServiceAccount/,
    );
    expectFailure(await t.rehearse([web("65", { pod })]), "web", /exceeded quota/);
  });

  test("claims get volumes, and Pods that wait for another program are unchecked", async () => {
    const t = await openCluster();
    const { metadata, spec } = o.claim("data");
    const plan = await t.rehearse([
      ofKind("StatefulSet", web("1", { name: "db" }), {
        replicas: 2,
        volumeClaimTemplates: [{ metadata, spec }],
      }),
      web("1", { pod: { readinessGates: [{ conditionType: "example.com/registered" }] } }),
    ]);
    expect(outcomes(plan)).toEqual({ db: "created", web: "created" });
    expect(plan.rehearsal.unchecked).toEqual([expect.stringMatching(/web .*readinessGates/)]);
  });
});

test("even a plain plan for a whole cluster's state refuses a Pod that has no account", async () => {
  const pod = (name, more) =>
    o.object("v1", "Pod", name, { spec: web("1", more).spec.template.spec });
  const pods = [pod("sound"), pod("nameless", { pod: { serviceAccountName: "absent" } })];
  const cwd = tempFolder({ "first.yaml": yamlOf([o.configMap("a")]), "pods.yaml": yamlOf(pods) });
  await slipway(["apply", "-f", "first.yaml", "--nodes", "1"], { cwd });
  const { stdout } = await slipway(["plan", "-f", "pods.yaml", "-o", "json"], { cwd });
  expect(outcomes(JSON.parse(stdout))).toEqual({ sound: "created", nameless: "failed" });
});

describe("without a cluster", () => {
  async function rehearse(flag, given, input) {
    const cwd = tempFolder({ "given.yaml": yamlOf(given), "app.yaml": yamlOf(input) });
    const args = ["plan", "-f", "app.yaml", flag, "given.yaml", "--rehearse", "-o", "json"];
    const { code, stdout } = await slipway(args, { cwd });
    return { code, ...JSON.parse(stdout) };
  }

  test("an export's quota counts what it says is used, though its Pods are not there", async () => {
    const hard = { "requests.cpu": "4" };
    const live = [o.inNamespace("default", quota(hard, { hard, used: { "requests.cpu": "3" } }))];
    const plan = await rehearse("--live", live, [web("1")]);
    expect(plan.code).toBe(1);
    expectFailure(plan, "web", /used: requests.cpu=4, limited: requests.cpu=4/);
  });

  test("the input's own Namespace and policy count, and a Pod there has its account", async () => {
    const pod = o.object("v1", "Pod", "single", { spec: web("1").spec.template.spec });
    const inside = [pod, web("1", { image: "web:latest" })].map((it) => o.inNamespace("new", it));
    const plan = await rehearse("--base", [], [...inside, o.namespace("new"), ...noLatest]);
    expect(resultFor(plan, "single").outcome).toBe("created");
    expectFailure(plan, "web", /pin the image/);
  });

  test("a claim that a quota refuses is a failure, though no StorageClass is known", async () => {
    const { metadata, spec } = o.claim("data");
    const db = ofKind("StatefulSet", web("1", { name: "db" }), {
      replicas: 2,
      volumeClaimTemplates: [{ metadata, spec }],
    });
    const plan = await rehearse("--base", [], [quota({ persistentvolumeclaims: "1" }), db]);
    expectFailure(plan, "db", /exceeded quota/);
  });

  test("a base is run first, so that an update has its surge", async () => {
    const limits = quota({ "requests.cpu": "2" });
    const same = await rehearse("--base", [limits, web("1")], [limits, web("1")]);
    expect([same.code, same.rehearsal.unchecked]).toEqual([0, [expect.stringMatching(/no Nodes/)]]);
    const plan = await rehearse(
      "--base",
      [limits, web("1")],
      [limits, web("1", { image: "web:2" })],
    );
    expectFailure(plan, "web", /exceeded quota.*surge/);
  });
});
