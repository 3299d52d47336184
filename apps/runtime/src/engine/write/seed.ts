import { type KubeObject, nameOf } from "@slipway/client";
import { isCrd } from "../../conventions/resources.js";
import { inParallel } from "../../pool/in-parallel.js";
import { whenJudged } from "../controllers/established.js";
import type { Engine } from "../engine.js";
import { ensureNamespaces } from "./preset.js";

/** Stores objects of another cluster as they are. Those of kinds not served here are left out. */
export async function seed(engine: Engine, objects: readonly KubeObject[]): Promise<void> {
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
    const endpoint = engine.catalog.findType(object.apiVersion, object.kind);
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
  await inParallel(objects, restoreOne);
}
