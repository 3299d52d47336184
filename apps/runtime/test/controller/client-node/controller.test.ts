import { CoreV1Api, CustomObjectsApi, KubeConfig } from "@kubernetes/client-node";
import { startControlPlane } from "@slipway/runtime";
import { expect, onTestFinished, test } from "vitest";
import { GREETINGS, runController } from "./controller.ts";

const address = { namespace: "default", name: "world" };
const patience = { timeout: 30_000 };

/** Each test has a control plane of its own. */
async function setUp() {
  const plane = await startControlPlane({ manifests: [new URL("./crd.yaml", import.meta.url)] });
  const config = new KubeConfig();
  config.loadFromString(plane.kubeconfig);
  const stopping = new AbortController();
  const controller = runController(config, stopping.signal);
  onTestFinished(async () => {
    stopping.abort();
    await controller;
    await plane.stop();
  });

  const core = config.makeApiClient(CoreV1Api);
  const custom = config.makeApiClient(CustomObjectsApi);
  const greet = (spec) => {
    const body = { apiVersion: "example.com/v1", kind: "Greeting", metadata: address, spec };
    return custom.createNamespacedCustomObject({ ...GREETINGS, ...address, body });
  };
  const text = () =>
    core.readNamespacedConfigMap(address).then(
      ({ data }) => data.text,
      (error) => error.code,
    );
  return { core, custom, greet, text };
}

test("a Greeting gets its ConfigMap, which is repaired and goes with it", async () => {
  const { core, custom, greet, text } = await setUp();
  const greeting = { ...GREETINGS, ...address };
  await greet({ name: "world" });
  const status = async () => (await custom.getNamespacedCustomObject(greeting)).status;
  await expect.poll(status, patience).toEqual({ observedGeneration: 1 });
  expect(await text()).toBe("Hello, world!");

  await core.deleteNamespacedConfigMap(address);
  await expect.poll(text, patience).toBe("Hello, world!");

  await custom.deleteNamespacedCustomObject(greeting);
  await expect.poll(text, patience).toBe(404);
});

test("the CRD's schema refuses a Greeting with no name", async () => {
  const { greet } = await setUp();
  await expect(greet({})).rejects.toThrow("spec.name: Required value");
});
