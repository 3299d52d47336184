// For tests of the scheduler and the Nodes, which make bare Pods and read what became of them.
import { Event, Node, Pod } from "@slipway/client/kinds";
import { expect, onTestFinished } from "vitest";
import { merge } from "./by-hand.ts";
import { startCluster } from "./support.ts";

export const HOSTNAME = "kubernetes.io/hostname";

export const container = (name, more) => ({ name, image: `${name}:1`, ...more });
export const asking = (amounts, more) => ({
  containers: [container("app", { resources: { requests: amounts, limits: amounts }, ...more })],
});
export const conditionIn = ({ status }, type) => status.conditions?.find((it) => it.type === type);

/** Each helper that writes resolves once the cluster has settled. */
export async function startWithPods(options) {
  const plane = await startCluster(options);
  const { cluster, settled } = plane;
  onTestFinished(() => expect(plane.errors).toEqual([]));
  const get = (name) => cluster.get(Pod, name);
  const after = async (write, name) => {
    await write;
    await settled();
    return name && get(name);
  };
  const create = (name, spec, metadata) =>
    cluster.create(Pod, {
      metadata: { name, ...metadata },
      spec: { containers: [container("app")], ...spec },
    });
  return {
    ...plane,
    get,
    after,
    create,
    add: (name, spec, metadata) => after(create(name, spec, metadata), name),
    edit: (name, body, subresource) =>
      after(cluster.patch(Pod, name, { type: "strategic", body }, { subresource }), name),
    remove: (name) => after(cluster.delete(Pod, name), name),
    editNode: (name, body, subresource) =>
      after(cluster.patch(Node, name, merge(body), { subresource })),
    async eventsOf(name) {
      const { items } = await cluster.list(Event, { fieldSelector: `involvedObject.name=${name}` });
      return items.map(({ reason, message }) => `${reason}: ${message}`).sort();
    },
    revision: async () => (await cluster.list(Pod)).resourceVersion,
  };
}
