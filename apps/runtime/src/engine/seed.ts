import { hasReason } from "../cluster/api-error.js";
import { type KubeObject, nameOf, splitApiVersion } from "../cluster/object.js";
import { CRDS, NAMESPACES } from "../cluster/resource.js";
import { NAMESPACE_STORAGE } from "./catalog.js";
import type { Engine } from "./engine.js";
import { whenJudged } from "./established.js";
import { chunks } from "./read/presenter.js";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

/** Creates the namespaces that every cluster has, unless they are there. */
export function bootstrap(engine: Engine): Promise<void> {
  return ensureNamespaces(engine, SYSTEM_NAMESPACES);
}

/** Stores objects of another cluster as they are. Those of kinds not served here are left out. */
export async function seed(engine: Engine, objects: readonly KubeObject[]): Promise<void> {
  const isCrd = ({ apiVersion, kind }: KubeObject): boolean =>
    kind === CRDS.kind && splitApiVersion(apiVersion).group === CRDS.group;
  const crds = objects.filter(isCrd);
  await restore(engine, crds);
  for (const crd of crds) await whenJudged(engine.state, nameOf(crd).name);
  await restore(
    engine,
    objects.filter((object) => !isCrd(object)),
  );
  await ensureNamespaces(
    engine,
    objects.map((object) => nameOf(object).namespace),
  );
}

async function restore(engine: Engine, objects: readonly KubeObject[]): Promise<void> {
  async function restoreOne(object: KubeObject): Promise<void> {
    const endpoints = engine.catalog.endpointsOf(object.apiVersion);
    const endpoint = endpoints.find(({ resource }) => resource.kind === object.kind);
    if (!endpoint) return;
    const { name, namespace: given } = nameOf(object);
    const namespace = endpoint.resource.namespaced ? given || "default" : "";
    await engine.write(endpoint, {
      verb: "restore",
      namespace,
      name,
      body: JSON.stringify(object),
    });
  }
  for (const chunk of chunks(objects)) await Promise.all(chunk.map(restoreOne));
}

async function ensureNamespaces(engine: Engine, names: readonly string[]): Promise<void> {
  const endpoint = engine.catalog.find(NAMESPACES);
  async function ensure(name: string): Promise<void> {
    if (!endpoint || engine.state.get(NAMESPACE_STORAGE, { namespace: "", name })) return;
    const body = JSON.stringify({ metadata: { name } });
    const request = { manager: "kube-apiserver", namespace: "", name: "", body };
    await engine
      .write(endpoint, { verb: "create", encoding: "json", ...request })
      .catch((error) => {
        if (!hasReason(error, "AlreadyExists")) throw error;
      });
  }
  await Promise.all([...new Set(names)].filter(Boolean).map(ensure));
}
