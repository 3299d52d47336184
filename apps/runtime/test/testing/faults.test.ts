import { ConfigMap, Secret } from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { startControlPlane } from "../../dist/index.js";
import { httpClient } from "../support/plane.ts";
import { named, painter, planeWith, Widget } from "./support.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const OPERATOR = "system:serviceaccount:operator-system:operator";
const codes = ({ requests }, verb, resource) =>
  requests.filter((it) => it.verb === verb && it.resource === resource).map(({ code }) => code);

describe("a controller in the process", () => {
  async function painted(match, fault) {
    const plane = await planeWith([painter()]);
    const injected = plane.inject(match, fault);
    await plane.cluster.create(Widget, named("w"));
    await plane.settled();
    const note = async () => (await plane.cluster.get(Widget, "w")).status?.note;
    return { plane, injected, note };
  }

  test("tries again after a conflict", async () => {
    const { plane, note } = await painted(
      { verb: "patch", resource: "configmaps" },
      { code: 409, times: 2 },
    );
    await plane.advance("1s");
    expect(codes(plane, "patch", "configmaps")).toEqual([409, 409, 201]);
    expect(await note()).toBe("red");
  });

  test("meets a lost reply after its write", async () => {
    const { plane, note } = await painted(
      { resource: "configmaps", name: "w" },
      { loseReply: true },
    );
    expect(plane.errors).toEqual(["The reply was lost."]);
    await plane.advance("1s");
    expect(codes(plane, "patch", "configmaps")).toEqual([201]);
    expect(await note()).toBe("red");
  });

  test("is idle while its request is delayed", async () => {
    const { plane, note } = await painted({ user: OPERATOR, verb: "patch" }, { delay: "30s" });
    await plane.advance("29s");
    expect(await note()).toBeUndefined();
    await plane.advance("1s");
    expect(await note()).toBe("red");
  });

  test("hears nothing while its watch is held", async () => {
    const { plane, injected, note } = await painted(
      { resource: "widgets.example.com" },
      { watch: "hold" },
    );
    expect(await note()).toBeUndefined();
    injected.remove();
    await plane.settled();
    expect(await note()).toBe("red");
  });

  test.for([
    ["drop", [200]],
    ["expire", [200, 200]],
  ])("resumes after a %s", async ([watch, lists]) => {
    const { plane, note } = await painted({ resource: "widgets" }, { watch });
    await plane.advance("2s");
    expect(await note()).toBe("red");
    expect([codes(plane, "list", "widgets"), codes(plane, "watch", "widgets")]).toEqual([
      lists,
      [200, 200],
    ]);
  });

  test("goes on after a restart", async () => {
    const plane = await planeWith([painter()]);
    await plane.restart(() => plane.advance("5s"));
    await plane.cluster.create(Widget, named("w"));
    await plane.advance("1m");
    expect(await plane.cluster.get(ConfigMap, "w")).toBeDefined();
  });
});

describe("a client over HTTP", () => {
  test("meets the fault of its name and user alone, and is logged", async () => {
    const plane = await planeWith([], { nodes: 1 });
    const admin = httpClient(plane.kubeconfig);
    const ann = httpClient(plane.kubeconfigFor({ user: "ann" }));
    plane.inject({ verb: "create", name: "b" }, { code: 503 });
    await ann.send("POST", MAPS, named("b"));
    for (const name of "abb") await admin.send("POST", MAPS, named(name));
    await plane.settled();
    const entry = { verb: "create", resource: "configmaps", subresource: "", namespace: "default" };
    expect(plane.requests).toEqual([
      { ...entry, user: "ann", name: "", code: 403 },
      { ...entry, user: "admin", name: "a", code: 201 },
      { ...entry, user: "admin", name: "b", code: 503 },
      { ...entry, user: "admin", name: "b", code: 201 },
    ]);
  });

  test("loses its connection after the write", async () => {
    const plane = await planeWith([]);
    plane.inject({ verb: "create" }, { loseReply: true });
    await expect(httpClient(plane.kubeconfig).send("POST", MAPS, named("a"))).rejects.toThrow(
      "hang up",
    );
    expect(await plane.cluster.get(ConfigMap, "a")).toBeDefined();
  });

  test("has its watch held, and then expired", async () => {
    const plane = await planeWith([]);
    const watch = await httpClient(plane.kubeconfig).watch(`${MAPS}?watch=true`);
    plane.inject({ resource: "configmaps" }, { watch: "hold" });
    await plane.cluster.create(ConfigMap, named("a"));
    plane.inject({ resource: "configmaps" }, { watch: "expire" });
    expect(await watch.next()).toMatchObject({
      type: "ERROR",
      object: { code: 410, reason: "Expired" },
    });
  });

  test("finds the server again after a restart, but cannot resume from before it", async () => {
    const plane = await planeWith([]);
    const http = httpClient(plane.kubeconfigFor({ user: "bo", groups: ["system:masters"] }));
    const { metadata } = await plane.cluster.create(ConfigMap, named("a"));
    await plane.cluster.create(Secret, named("b"));
    const open = await http.watch(`${MAPS}?watch=true&resourceVersion=${metadata.resourceVersion}`);
    await plane.restart(async () => {
      expect(await open.next().catch(() => undefined)).toBeUndefined();
      await expect(http.send("GET", MAPS)).rejects.toThrow("ECONNREFUSED");
    });
    expect((await http.send("GET", `${MAPS}/a`)).code).toBe(200);
    const resumed = await http.watch(
      `${MAPS}?watch=true&resourceVersion=${metadata.resourceVersion}`,
    );
    expect((await resumed.next()).object.code).toBe(410);
  });

  test("injects faults and reads the log, if it is the admin", async () => {
    const plane = await planeWith([]);
    const { send } = httpClient(plane.kubeconfig);
    const body = { match: { verb: "list" }, fault: { code: 500, times: 5 } };
    const ann = httpClient(plane.kubeconfigFor({ user: "ann" }));
    expect((await ann.send("POST", "/slipway/faults", body)).code).toBe(403);
    expect((await send("POST", "/slipway/faults", { ...body, fault: {} })).code).toBe(400);
    expect((await send("POST", "/slipway/faults", body)).body.id).toBe(1);
    await send("GET", MAPS);
    expect((await send("DELETE", "/slipway/faults/1")).body).toMatchObject({
      met: 1,
      removed: true,
    });
    await send("GET", MAPS);
    const { requests } = (await send("GET", "/slipway/requests")).body;
    expect(requests.map(({ code }) => code)).toEqual([500, 200]);
    expect((await send("GET", "/slipway/faults/2")).code).toBe(404);
  });
});

test("a restart never opens the port of a control plane that has stopped", async () => {
  const plane = await planeWith([]);
  await plane.restart(async () => {
    await expect(plane.restart()).rejects.toThrow("during another restart");
    await plane.stop();
  });
  await expect(plane.restart()).rejects.toThrow("after stop()");
  await expect(httpClient(plane.kubeconfig).send("GET", MAPS)).rejects.toThrow("ECONNREFUSED");
});

test("a fault that was never met fails the stop, which still frees the port", async () => {
  const plane = await startControlPlane();
  plane.inject({ verb: "update", resource: "deployment" }, { code: 409 });
  await expect(plane[Symbol.asyncDispose]()).rejects.toMatchObject({
    code: "FAULT_NOT_MET",
    message: expect.stringContaining('"resource":"deployment"'),
  });
  await expect(httpClient(plane.kubeconfig).send("GET", MAPS)).rejects.toThrow("ECONNREFUSED");
  await plane.stop();
});

test.for([
  [{ verb: "apply" }, { code: 409 }, "match.verb must be one of"],
  [{ kind: "Pod" }, { code: 409 }, "match.kind is unknown"],
  [{}, { code: 200 }, "fault.code must be a whole number from 400"],
  [{}, { times: 2 }, "needs code, delay, loseReply or watch"],
  [{ verb: "get" }, { watch: "drop" }, "no other verb"],
])("the fault %o %o is refused", async ([match, fault, message]) => {
  const plane = await planeWith([]);
  expect(() => plane.inject(match, fault)).toThrow(message);
});
