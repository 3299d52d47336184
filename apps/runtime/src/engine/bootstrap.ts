import type { KubeObject } from "../cluster/object.js";
import { NAMESPACE_STORAGE } from "./catalog.js";
import type { Engine } from "./engine.js";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

/** Creates the namespaces that every cluster has, unless they are there. */
export async function bootstrap(engine: Engine): Promise<void> {
  const endpoint = engine.catalog.forStorage(NAMESPACE_STORAGE);
  const missing = SYSTEM_NAMESPACES.filter((name) => {
    return !engine.state.get(NAMESPACE_STORAGE, { namespace: "", name });
  });
  if (!endpoint) return;
  const creations = missing.map((name) => {
    const namespace: KubeObject = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
    const content = { encoding: "json", body: JSON.stringify(namespace) } as const;
    const address = { namespace: "", name: "" };
    return engine.write(endpoint, {
      verb: "create",
      manager: "kube-apiserver",
      ...address,
      ...content,
    });
  });
  await Promise.all(creations);
}
