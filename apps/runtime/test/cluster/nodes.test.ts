import { ConfigMap, Node, Pod, ReplicaSet, Role, Secret } from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { openStore } from "../../dist/store/state-folder.js";
import { tempFolder } from "../support/cli.ts";
import { connect, startPlane } from "../support/plane.ts";
import { asking, conditionIn, container, HOSTNAME, startWithPods } from "./pods.ts";

const playing = (course, after) => ({
  annotations: { "slipway.dev/simulate": course, "slipway.dev/simulate-after": after },
});

/** Such as `Running ready 0`: the phase, the first container's state, and its restarts. */
function summary({ status: { phase, containerStatuses } }) {
  const [{ state, ready, restartCount }] = containerStatuses;
  const running = ready ? "ready" : "unready";
  const ended = state.terminated && `exit=${state.terminated.exitCode}`;
  return `${phase} ${state.waiting?.reason ?? ended ?? running} ${restartCount}`;
}

describe("Nodes", () => {
  test("the first are ready and untainted, and one that a user makes is filled in", async () => {
    const { cluster, after, add } = await startWithPods();
    await after(
      cluster.create(Node, { metadata: { name: "own" }, status: { capacity: { cpu: "2" } } }),
    );
    const { items } = await cluster.list(Node);
    expect(items.map(({ metadata }) => metadata.labels[HOSTNAME])).toEqual([
      "node-1",
      "node-2",
      "own",
    ]);
    expect(items.map(({ status }) => status.allocatable.cpu)).toEqual(["32", "32", "2"]);
    expect(new Set(items.map(({ status }) => status.addresses[0].address)).size).toBe(3);
    for (const node of items) {
      expect(node.status.allocatable).toMatchObject({ memory: "128Gi", pods: "250" });
      expect([conditionIn(node, "Ready").status, node.spec.taints]).toEqual(["True", undefined]);
    }
    expect(summary(await add("a", { nodeSelector: { [HOSTNAME]: "own" } }))).toBe(
      "Running ready 0",
    );
  });

  test("allocatable follows capacity, unless it was set apart", async () => {
    const { cluster, editNode } = await startWithPods();
    const after = async (status) => {
      await editNode("node-1", { status }, "status");
      const { allocatable } = (await cluster.get(Node, "node-1")).status;
      return [allocatable["a.io/gpu"], allocatable.cpu];
    };
    expect(await after({ capacity: { "a.io/gpu": "1" } })).toEqual(["1", "32"]);
    expect(await after({ allocatable: { cpu: "3" } })).toEqual(["1", "3"]);
    expect(await after({ capacity: { "a.io/gpu": "4", cpu: "8" } })).toEqual(["4", "3"]);
    expect(await after({ capacity: { "a.io/gpu": null } })).toEqual([undefined, "3"]);
  });

  test("a restart brings back deleted Nodes, and keeps addresses, room and delays", async () => {
    const folder = tempFolder({});
    const first = await startWithPods({ nodes: 3, store: await openStore(folder) });
    const spec = { nodeName: "node-1", restartPolicy: "Never", ...asking({ cpu: "20" }) };
    const before = await first.add("a", spec, playing("succeed", "1m"));
    await first.after(first.cluster.delete(Node, "node-2"));
    await first.close();

    const { cluster, add, get, advance } = await startWithPods({ store: await openStore(folder) });
    const { items } = await cluster.list(Node);
    expect(new Set(items.map(({ status }) => status.addresses[0].address)).size).toBe(3);
    expect(await get("a")).toEqual(before);
    expect((await add("b", spec)).status.reason).toBe("OutOfcpu");
    expect([before.status.podIP, (await add("c")).status.podIP]).toEqual([
      "10.244.0.1",
      "10.244.0.2",
    ]);
    await advance(60_000, 60_000);
    expect(summary(await get("a"))).toBe("Succeeded exit=0 0");
  });

  test("take on a Pod that was simulated before the state folder had Nodes", async () => {
    const folder = tempFolder({});
    const plain = await startPlane({ simulate: true, store: await openStore(folder) });
    const spec = { containers: [container("app")] };
    await plain.cluster.create(Pod, { metadata: { name: "a" }, spec });
    const phase = async () => (await plain.cluster.get(Pod, "a")).status.phase;
    await expect.poll(phase, { timeout: 20_000 }).toBe("Running");
    await plain.close();

    const { get } = await startWithPods({ nodes: 1, store: await openStore(folder) });
    expect(summary(await get("a"))).toBe("Running ready 0");
    expect((await get("a")).status.podIP).toBe("10.244.0.1");
  });

  test("the Pods of an unreachable Node are not ready, and stay until it is back", async () => {
    const { add, get, remove, editNode } = await startWithPods({ nodes: 1 });
    const report = (status) =>
      editNode("node-1", { status: { conditions: [{ type: "Ready", status }] } }, "status");
    await add("a");
    await add("b");
    await report("Unknown");
    expect(conditionIn(await get("a"), "Ready").status).toBe("False");
    expect(await remove("b")).toBeDefined();
    await report("True");
    expect([conditionIn(await get("a"), "Ready").status, await get("b")]).toEqual([
      "True",
      undefined,
    ]);
  });
});

describe("a Pod's course", () => {
  test.each([
    ["ready", "Always", "Running unready 0", "Running ready 0"],
    ["unready", "Always", "Running unready 0", "Running unready 0"],
    ["succeed", "OnFailure", "Running ready 0", "Succeeded exit=0 0"],
    ["succeed", "Always", "Running ready 0", "Succeeded exit=0 0"],
    ["fail", "Never", "Running ready 0", "Failed exit=1 0"],
    ["fail", "Always", "Running ready 0", "Running CrashLoopBackOff 1"],
    ["image-error", "Always", "Pending ContainerCreating 0", "Pending ImagePullBackOff 0"],
  ])("%s under %s, at once and delayed", async (course, restartPolicy, meanwhile, outcome) => {
    const { add, get, advance } = await startWithPods();
    expect(summary(await add("now", { restartPolicy }, playing(course)))).toBe(outcome);
    await add("later", { restartPolicy }, playing(course, "90s"));
    await advance(89_999, 89_999);
    expect(summary(await get("later"))).toBe(meanwhile);
    await advance(1);
    expect(summary(await get("later"))).toBe(outcome);
  });

  test("the usual Pod costs a Binding, its Event and one status", async () => {
    const { add, revision, advance } = await startWithPods();
    const before = Number(await revision());
    const initContainers = [container("setup"), container("proxy", { restartPolicy: "Always" })];
    const pod = await add("a", { initContainers, ...asking({ cpu: "1" }) });
    await advance(600_000, 600_000);
    expect((await revision()) - before).toBe(4);
    expect(pod.status).toMatchObject({
      observedGeneration: 1,
      hostIP: expect.stringMatching(/^198\.19\./),
      podIP: "10.244.0.1",
      initContainerStatuses: [
        { ready: true, state: { terminated: { exitCode: 0 } } },
        { ready: true, started: true },
      ],
    });
    expect(pod.status.conditions.map(({ status }) => status)).toEqual(Array(5).fill("True"));
  });

  test("the option comes before the annotation, and that before the default", async () => {
    const pods = ({ metadata }) => (metadata.name === "chosen" ? "unready" : undefined);
    const { add } = await startWithPods({ pods });
    const hook = { annotations: { "helm.sh/hook": "test" } };
    expect(summary(await add("chosen", {}, playing("fail")))).toBe("Running unready 0");
    expect(summary(await add("hook", { restartPolicy: "Never" }, hook))).toBe("Succeeded exit=0 0");
    expect(summary(await add("bare", { restartPolicy: "Never" }))).toBe("Running ready 0");
  });

  test("a crash loop backs off, comes to rest, and ends with the annotation", async () => {
    const { add, get, edit, advance, revision, eventsOf } = await startWithPods();
    await add("a", {}, playing("fail"));
    await advance(30_000, 10_000);
    expect(summary(await get("a"))).toBe("Running CrashLoopBackOff 3");
    await advance(1_800_000, 1_800_000);
    const atRest = await revision();
    await advance(600_000, 600_000);
    expect(await revision()).toBe(atRest);
    expect(await eventsOf("a")).toContainEqual(expect.stringContaining("BackOff: Back-off"));
    expect(summary(await edit("a", { metadata: playing("ready") }))).toBe("Running ready 11");
  });

  test("a delay counts from when the annotation changed", async () => {
    const { add, get, edit, advance } = await startWithPods();
    await add("a", { restartPolicy: "Never" });
    await advance(600_000, 600_000);
    expect(summary(await edit("a", { metadata: playing("fail", "5s") }))).toBe("Running ready 0");
    await advance(5000);
    expect(summary(await get("a"))).toBe("Failed exit=1 0");
  });

  test.each([
    [playing("redy"), undefined, "simulate is 'redy'. Use one of ready, unready"],
    [playing("ready", "90"), undefined, "simulate-after is '90'. Use a duration"],
    [{}, () => true, "The pods option returned true."],
    [{}, (pod) => pod.no.such, "The pods option threw: Cannot read"],
  ])("a mistake keeps the Pod waiting, and is told: %j", async (metadata, pods, text) => {
    const { add, eventsOf } = await startWithPods({ pods });
    expect(summary(await add("a", {}, metadata))).toBe("Pending InvalidSimulation 0");
    expect(await eventsOf("a")).toContainEqual(expect.stringContaining(text));
  });
});

describe("a kubelet", () => {
  test("restarts a container whose image changes, and starts an ephemeral one", async () => {
    const { add, edit } = await startWithPods();
    await add("a");
    const changed = await edit("a", { spec: { containers: [{ name: "app", image: "app:2" }] } });
    expect(summary(changed)).toBe("Running ready 1");
    expect(changed.status).toMatchObject({
      observedGeneration: 2,
      containerStatuses: [{ image: "app:2" }],
    });
    const spec = { ephemeralContainers: [container("debug")] };
    const { status } = await edit("a", { spec }, "ephemeralcontainers");
    expect(status.ephemeralContainerStatuses[0].state).toHaveProperty("running");
  });

  test("minds readiness gates and the deadline", async () => {
    const { add, get, edit, advance } = await startWithPods();
    const readinessGates = [{ conditionType: "a.io/ok" }];
    const gated = await add("a", { readinessGates, activeDeadlineSeconds: 60 });
    expect(conditionIn(gated, "Ready").reason).toBe("ReadinessGatesNotReady");
    const conditions = [{ type: "a.io/ok", status: "True" }];
    expect(conditionIn(await edit("a", { status: { conditions } }, "status"), "Ready").status).toBe(
      "True",
    );
    await advance(60_000, 30_000);
    expect((await get("a")).status).toMatchObject({ phase: "Failed", reason: "DeadlineExceeded" });
  });

  test("ends a deleted Pod before it removes it", async () => {
    const { add, edit, remove } = await startWithPods();
    await add("a", {}, { finalizers: ["a.io/hold"] });
    expect(summary(await remove("a"))).toBe("Failed exit=137 0");
    expect(await edit("a", { metadata: { finalizers: null } })).toBeUndefined();
  });

  test("refuses the Pods that name its Node and do not fit", async () => {
    const { cluster, create, add, after } = await startWithPods();
    const nodeName = "node-1";
    await after(
      Promise.all([..."abc"].map((name) => create(name, { nodeName, ...asking({ cpu: "16" }) }))),
    );
    const { items } = await cluster.list(Pod);
    expect(items.flatMap(({ status }) => status.message ?? [])).toEqual([
      "Pod was rejected: Node didn't have enough resource: cpu, requested: 16000, used: 32000, capacity: 32000",
    ]);
    const { status } = await add("d", { nodeName, nodeSelector: { no: "such" } });
    expect(status).toMatchObject({ phase: "Failed", reason: "NodeAffinity" });
    expect((await add("e", { nodeName: "absent" })).status.phase).toBe("Pending");
  });

  test("slows down a ReplicaSet whose Pods are all refused", async () => {
    const { cluster, after, advance } = await startWithPods();
    const labels = { app: "a" };
    const template = {
      metadata: { labels },
      spec: { nodeName: "node-1", ...asking({ cpu: "99" }) },
    };
    const spec = { selector: { matchLabels: labels }, template };
    await after(cluster.create(ReplicaSet, { metadata: { name: "a" }, spec }));
    expect((await cluster.list(Pod)).items).toHaveLength(11);
    await advance(3000);
    expect((await cluster.list(Pod)).items).toHaveLength(13);
  });

  test("resizes a Pod once there is room", async () => {
    const { add, get, edit, remove } = await startWithPods({ nodes: 1 });
    const spec = (cpu) => ({
      containers: [container("app", { resources: { requests: { cpu } } })],
    });
    const outcome = (pod) => [
      pod.status.containerStatuses[0].resources.requests.cpu,
      conditionIn(pod, "PodResizePending")?.reason,
    ];
    const resize = async (cpu) => outcome(await edit("a", { spec: spec(cpu) }, "resize"));
    await add("a", spec("1"));
    await add("b", spec("20"));
    expect(await resize("2")).toEqual(["2", undefined]);
    expect(await resize("40")).toEqual(["2", "Infeasible"]);
    expect(await resize("20")).toEqual(["2", "Deferred"]);
    await remove("b");
    expect(outcome(await get("a"))).toEqual(["20", undefined]);
  });

  test("waits for the ConfigMaps and Secrets that a Pod requires", async () => {
    const { cluster, add, get, after, eventsOf } = await startWithPods();
    const env = [
      { name: "A", valueFrom: { secretKeyRef: { name: "keys", key: "a" } } },
      { name: "B", valueFrom: { secretKeyRef: { name: "absent", key: "b", optional: true } } },
    ];
    const containers = [container("app", { env, volumeMounts: [{ name: "v", mountPath: "/v" }] })];
    const volumes = [{ name: "v", configMap: { name: "files" } }];
    expect(summary(await add("a", { containers, volumes }))).toBe("Pending ContainerCreating 0");
    await after(cluster.create(ConfigMap, { metadata: { name: "files" } }));
    await after(cluster.create(Secret, { metadata: { name: "keys" } }));
    expect(summary(await get("a"))).toBe("Pending CreateContainerConfigError 0");
    await after(cluster.replace(Secret, { metadata: { name: "keys" }, stringData: { a: "1" } }));
    expect(summary(await get("a"))).toBe("Running ready 0");
    expect((await eventsOf("a")).slice(0, 3)).toEqual([
      "Failed: Error: couldn't find key a in Secret default/keys",
      'Failed: Error: secret "keys" not found',
      'FailedMount: MountVolume.SetUp failed for volume "v" : configmap "files" not found',
    ]);
  });

  test("does not wait for a Secret that a container could have made, and says so", async () => {
    const { cluster, add, get, after, eventsOf } = await startWithPods();
    const containers = [container("app", { envFrom: [{ secretRef: { name: "tls" } }] })];
    const allow = (name, verbs) => {
      const rules = [{ apiGroups: [""], resources: ["secrets"], verbs }];
      return after(cluster.create(Role, { metadata: { name }, rules }));
    };
    await allow("reader", ["get"]);
    expect(summary(await add("a", { containers }))).toBe("Pending CreateContainerConfigError 0");
    await allow("certgen", ["create"]);
    expect(summary(await get("a"))).toBe("Running ready 0");
    expect((await eventsOf("a"))[0]).toMatch(/^AssumedCreated: secret "tls" not found.*certgen/);
  });

  test("logs are in discovery, in both its forms, but not on a plain control plane", async () => {
    const accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    async function listsLogs({ http }) {
      const { resources } = (await http.send("GET", "/api/v1")).body;
      const aggregated = await http.send("GET", "/api", undefined, { headers: { accept } });
      return [
        resources.some(({ name }) => name === "pods/log"),
        aggregated.body.includes('"subresource":"log"'),
      ];
    }
    expect(await listsLogs(await startWithPods())).toEqual([true, true]);
    expect(await listsLogs(await startPlane())).toEqual([false, false]);
  });

  test("answers for logs, in the process and over HTTP", async () => {
    const { cluster, add, kubeconfigFile } = await startWithPods();
    await add("runs");
    await add("pulls", {}, playing("image-error"));
    await add("two", { containers: [container("a"), container("b")] });
    for (const client of [cluster, await connect(kubeconfigFile)]) {
      expect(await client.logs("runs")).toMatch(/^Nothing runs here.*\n$/);
      expect(await client.logs("runs", { timestamps: true, limitBytes: 10 })).toBe("2030-01-01");
      await expect(client.logs("runs", { tailLines: -1 })).rejects.toMatchObject({
        code: "Invalid",
      });
      await expect(client.logs("runs", { previous: true })).rejects.toThrow("previous terminated");
      await expect(client.logs("pulls")).rejects.toThrow("trying and failing to pull image");
      await expect(client.logs("two")).rejects.toThrow("choose one of: [a b]");
    }
  });
});
