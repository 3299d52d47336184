import { EndpointSlice, Endpoints, Node, Pod, Service } from "@slipway/client/kinds";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decideService } from "../../dist/controllers/housekeeping/endpoints/services.js";
import { decideSlices } from "../../dist/controllers/housekeeping/endpoints/slices.js";
import { actionsOf, merge, podNamed, runningAt, runPod } from "./by-hand.ts";
import { startCluster } from "./support.ts";

const HTTP = { name: "http", port: 80, targetPort: 8080, protocol: "TCP" };
const NAMED = { ...HTTP, targetPort: "web" };
const metadata = { namespace: "default", name: "web", uid: "service" };

describe("a Service's endpoints", () => {
  const pod = (n, { ready = true, spec = {}, deleting = false, status = {} } = {}) => ({
    ...podNamed(
      `p${n}`,
      { nodeName: "n", ...spec },
      { uid: `u${n}`, ...(deleting && { deletionTimestamp: "now" }) },
    ),
    status: { ...runningAt(`10.0.${n >> 8}.${n & 255}`, ready), ...status },
  });
  const offering = (containerPort, protocol = "TCP") => ({
    spec: { containers: [{ ports: [{ name: "web", containerPort, protocol }] }] },
  });
  function decide(spec, pods) {
    const service = { metadata, spec: { ports: [HTTP], ...spec } };
    const nodes = { n: { metadata: { labels: { "topology.kubernetes.io/zone": "north" } } } };
    const facts = { pods, slices: [], endpoints: undefined, nodeNamed: (name) => nodes[name] };
    const objects = actionsOf(decideService(service, facts)).map(({ object }) => object);
    return { endpoints: objects.pop(), slices: objects };
  }
  const numbers = (ports) => ports.map(({ port }) => port).join();
  const flags = ({ targetRef, conditions }) =>
    [targetRef.name, ...Object.keys(conditions).filter((key) => conditions[key])].join(" ");
  const names = (addresses) => addresses.map(({ targetRef }) => targetRef.name).join();

  test.for([
    ["no Pods", {}, [], [": "], []],
    [
      "ready and not",
      {},
      [pod(1), pod(2, { ready: false })],
      ["8080: p1 ready serving, p2"],
      ["8080: p1 / p2"],
    ],
    ["terminating", {}, [pod(1, { deleting: true })], ["8080: p1 serving terminating"], []],
    [
      "published though not ready",
      { publishNotReadyAddresses: true },
      [pod(1, { ready: false }), pod(2, { deleting: true })],
      ["8080: p1 ready, p2 ready serving terminating"],
      ["8080: p1,p2 / "],
    ],
    [
      "ended, or without an address",
      {},
      [pod(1, { status: { phase: "Failed" } }), pod(2, { status: { podIPs: undefined } })],
      [": "],
      [],
    ],
    [
      "on no Node that exists",
      {},
      [pod(1, { spec: { nodeName: undefined } }), pod(2, { spec: { nodeName: "gone" } })],
      [": "],
      ["8080: p1,p2 / "],
    ],
    [
      "published though on no Node",
      { publishNotReadyAddresses: true },
      [pod(1, { spec: { nodeName: "gone" } })],
      ["8080: p1 ready serving"],
      ["8080: p1 / "],
    ],
    [
      "a named port",
      { ports: [NAMED] },
      [pod(1, offering(81)), pod(2, offering(82)), pod(3, offering(81, "UDP"))],
      [": p3 ready serving", "81: p1 ready serving", "82: p2 ready serving"],
      ["81: p1 / ", "82: p2 / "],
    ],
    [
      "headless without ports",
      { clusterIP: "None", ports: undefined },
      [pod(1)],
      [": p1 ready serving"],
      [": p1 / "],
    ],
  ])("%s", ([, spec, pods, expectedSlices, expectedSubsets]) => {
    const { slices, endpoints } = decide(spec, pods);
    expect(
      slices.map((it) => `${numbers(it.ports)}: ${it.endpoints.map(flags).join(", ")}`),
    ).toEqual(expectedSlices);
    expect(
      endpoints.subsets.map(
        (it) => `${numbers(it.ports)}: ${names(it.addresses)} / ${names(it.notReadyAddresses)}`,
      ),
    ).toEqual(expectedSubsets);
  });

  test("carry host names, zones and hints", () => {
    const spec = { hostname: "db-0", subdomain: "web", nodeName: "n" };
    const { slices } = decide({ trafficDistribution: "PreferSameNode" }, [pod(1, { spec })]);
    expect(slices[0].endpoints[0]).toMatchObject({
      hostname: "db-0",
      zone: "north",
      hints: { forZones: [{ name: "north" }], forNodes: [{ name: "n" }] },
    });
  });

  test("go 100 to a slice, and Endpoints keep 1,000, the ready ones first", () => {
    const pods = Array.from({ length: 1050 }, (_, n) => pod(n, { ready: n >= 60 }));
    const { slices, endpoints } = decide({}, pods);
    expect(slices.map((it) => it.endpoints.length)).toEqual([...Array(10).fill(100), 50]);
    const [{ addresses, notReadyAddresses }] = endpoints.subsets;
    expect([addresses.length, notReadyAddresses.length]).toEqual([990, 10]);
    expect(endpoints.metadata.annotations).toEqual({
      "endpoints.kubernetes.io/over-capacity": "truncated",
    });
  });
});

test("after any history, slices hold each endpoint once under its ports, and then rest", () => {
  const states = fc.array(fc.array(fc.constantFrom(0, 80, 81), { maxLength: 12 }));
  const holds = fc.property(states, (history) => {
    const slices = new Map();
    let made = 0;
    for (const portByHost of history) {
      const wanted = portByHost.flatMap((port, host) => (port ? { port, ip: `h${host}` } : []));
      const groups = [...new Set(wanted.map(({ port }) => port))].map((port) => ({
        addressType: "IPv4",
        ports: [{ port }],
        endpoints: wanted.filter((it) => it.port === port).map(({ ip }) => ({ addresses: [ip] })),
      }));
      const slicing = { owner: { metadata }, manager: "test", labels: {}, groups, size: 3 };
      const decide = () => decideSlices(slicing, [...slices.values()]).flat();
      for (const { verb, object } of decide()) {
        object.metadata.name ??= `slice-${made++}`;
        if (verb === "delete") slices.delete(object.metadata.name);
        else slices.set(object.metadata.name, object);
      }
      const held = [...slices.values()].flatMap(({ ports, endpoints }) => {
        expect([1, 2, 3]).toContain(endpoints.length);
        return endpoints.map(({ addresses }) => `${addresses} ${ports[0].port}`);
      });
      expect(held.sort()).toEqual(wanted.map(({ ip, port }) => `${ip} ${port}`).sort());
      expect(decide()).toEqual([]);
    }
  });
  fc.assert(holds, { seed: 1 });
});

async function startWithService(spec) {
  const plane = await startCluster({ nodes: 0 });
  const { cluster, settled } = plane;
  await cluster.create(Service, { metadata: { name: "web" }, spec: { ports: [HTTP], ...spec } });
  async function slices() {
    await settled();
    const labelSelector = "kubernetes.io/service-name=web";
    return (await cluster.list(EndpointSlice, { labelSelector })).items;
  }
  const listed = async () =>
    (await slices()).map(({ endpoints }) =>
      (endpoints ?? []).map(({ addresses, conditions }) => `${addresses} ${conditions.ready}`),
    );
  return { ...plane, slices, listed };
}

test("endpoints follow the Pods, are restored, and go with their Service", async () => {
  const { cluster, slices, listed, errors } = await startWithService({ selector: { app: "web" } });
  expect(await listed()).toEqual([[]]);
  const playing = (course) => ({ annotations: { "slipway.dev/simulate": course } });
  const pod = podNamed("a", { nodeName: "late" }, playing("unready"));
  await runPod(cluster, pod, runningAt("10.0.0.1", false));
  expect(await listed()).toEqual([[]]);
  await cluster.create(Node, { metadata: { name: "late" } });
  expect(await listed()).toEqual([["10.0.0.1 false"]]);
  await cluster.patch(Pod, "a", merge({ metadata: playing("ready") }));
  expect(await listed()).toEqual([["10.0.0.1 true"]]);

  await cluster.delete(Endpoints, "web");
  await cluster.delete(EndpointSlice, (await slices())[0].metadata);
  expect(await listed()).toEqual([["10.0.0.1 true"]]);
  expect((await cluster.get(Endpoints, "web")).subsets).toMatchObject([
    { addresses: [{ ip: "10.0.0.1" }], ports: [{ name: "http", port: 8080 }] },
  ]);

  await cluster.patch(Pod, "a", merge({ metadata: { labels: { app: "other" } } }));
  expect(await listed()).toEqual([[]]);
  await cluster.patch(Service, "web", merge({ spec: { selector: { app: "other" } } }));
  expect(await listed()).toEqual([["10.0.0.1 true"]]);

  await cluster.delete(Service, "web");
  expect(await listed()).toEqual([]);
  expect(await cluster.get(Endpoints, "web")).toBeUndefined();
  expect(errors).toEqual([]);
});

test("hand-written Endpoints are mirrored, and need no Service to stay", async () => {
  const { cluster, slices, listed, errors } = await startWithService({});
  const subsets = [
    {
      addresses: [{ ip: "10.1.2.3" }],
      notReadyAddresses: [{ ip: "fd00::1" }],
      ports: [{ port: 80 }],
    },
  ];
  await cluster.create(Endpoints, { metadata: { name: "web" }, subsets });
  await cluster.create(Endpoints, { metadata: { name: "alone" }, subsets });
  expect((await listed()).flat().sort()).toEqual(["10.1.2.3 true", "fd00::1 false"]);
  expect((await slices()).map((it) => it.addressType).sort()).toEqual(["IPv4", "IPv6"]);

  const moved = [{ addresses: [{ ip: "10.2.3.4" }], ports: [{ port: 80 }] }];
  await cluster.patch(Endpoints, "web", merge({ subsets: moved }));
  expect(await listed()).toEqual([["10.2.3.4 true"]]);
  await cluster.delete(Service, "web");
  expect(await listed()).toEqual([]);
  const { items } = await cluster.list(Endpoints);
  expect(items.map((it) => it.metadata.name)).toEqual(["alone", "kubernetes"]);
  expect(errors).toEqual([]);
});

test("a load balancer gets an address, unless it names a class", async () => {
  const balancer = { type: "LoadBalancer", clusterIP: "10.96.3.4" };
  const { cluster, settled } = await startWithService(balancer);
  const spec = { type: "LoadBalancer", loadBalancerClass: "example.com/own", ports: [HTTP] };
  await cluster.create(Service, { metadata: { name: "own" }, spec });
  await settled();
  const ingressOf = async (name) => (await cluster.get(Service, name)).status.loadBalancer.ingress;
  expect(await ingressOf("web")).toMatchObject([{ ip: "198.18.3.4" }]);
  expect(await ingressOf("own")).toBeUndefined();
});
