// What each test runner is given to run, with and without its fake timers.
import assert from "node:assert";
import { connect } from "@slipway/client";
import { ConfigMap, Deployment } from "@slipway/client/kinds";
import { controller, defineKind } from "@slipway/controller";
import { startControlPlane } from "@slipway/runtime";
import { z } from "zod";

/** A date at which no certificate that is made today is valid. */
export const FAKE_DATE = new Date("2001-01-01");

const Site = defineKind({
  group: "example.com",
  version: "v1",
  kind: "Site",
  spec: z.object({ replicas: z.int() }),
  status: z.object({ available: z.int() }),
  validate: ({ spec }) => (spec.replicas > 9 ? ["too many"] : []),
});

const sites = controller(Site, {
  owns: [Deployment],
  async reconcile({ metadata: { name }, spec: { replicas } }, context) {
    const labels = { site: name };
    const template = { metadata: { labels }, spec: { containers: [{ name, image: "site:1" }] } };
    const spec = { replicas, selector: { matchLabels: labels }, template };
    const { status } = await context.apply(Deployment, { metadata: { name }, spec });
    return { status: { available: status.availableReplicas ?? 0 } };
  },
});

export async function scenario() {
  for (const virtualTime of [true, false]) {
    const plane = await startControlPlane({ nodes: 1, virtualTime, controllers: [sites] });
    const site = (replicas) => ({ metadata: { name: "web" }, spec: { replicas } });
    await assert.rejects(plane.cluster.apply(Site, site(10)), /too many/);
    await plane.cluster.apply(Site, site(2));
    await (virtualTime ? plane.advance("1h") : plane.settled());

    const remote = await connect({ kubeconfig: plane.kubeconfig });
    await remote.create(ConfigMap, { metadata: { name: "settings" } });
    assert.strictEqual((await remote.get(Site, "web")).status.available, 2);
    remote.close();
    await plane.stop();
  }
}
