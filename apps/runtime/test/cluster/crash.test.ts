import { once } from "node:events";
import { conditionOf } from "@slipway/client";
import { Deployment, Job, Pod, StatefulSet } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { eventually, startServe, tempFolder } from "../support/cli.ts";
import { connect } from "../support/plane.ts";

const COUNT = 60;

function workload(name, spec, restartPolicy) {
  const labels = { app: name };
  const containers = [{ name, image: "app:1" }];
  const template = { metadata: { labels }, spec: { containers, restartPolicy } };
  const selector = restartPolicy ? undefined : { matchLabels: labels };
  return { metadata: { name }, spec: { selector, template, ...spec } };
}

test("after kill -9 in the middle of their work, the controllers resume with no doubled Pod", async () => {
  const state = tempFolder();
  const everSeen = new Set();

  /** Starts the server, and kills it once there have been this many Pods. */
  async function runUntil(pods, flags, begin) {
    const { child, kubeconfigFile } = await startServe(state, flags);
    const cluster = await connect(kubeconfigFile);
    await begin?.(cluster);
    for await (const { type, object } of cluster.watch(Pod)) {
      if (type !== "BOOKMARK" && everSeen.add(object.metadata.uid).size >= pods) break;
    }
    await Promise.all([once(child, "exit"), child.kill("SIGKILL")]);
  }

  await runUntil(20, ["--nodes", "2"], async (cluster) => {
    await cluster.create(StatefulSet, workload("set", { replicas: COUNT }));
    await cluster.create(Job, workload("job", { completions: COUNT, parallelism: 7 }, "Never"));
    await cluster.create(Deployment, workload("web", { replicas: COUNT }));
  });
  await runUntil(110, []);

  const cluster = await connect((await startServe(state)).kubeconfigFile);
  await eventually(async () => {
    expect(conditionOf(await cluster.get(Job, "job"), "Complete")).toBeDefined();
    expect((await cluster.get(StatefulSet, "set")).status.readyReplicas).toBe(COUNT);
    expect((await cluster.get(Deployment, "web")).status.availableReplicas).toBe(COUNT);
  });
  for (const { metadata } of (await cluster.list(Pod)).items) everSeen.add(metadata.uid);
  expect(everSeen.size).toBe(3 * COUNT);
  expect((await cluster.get(Job, "job")).status.succeeded).toBe(COUNT);
});
