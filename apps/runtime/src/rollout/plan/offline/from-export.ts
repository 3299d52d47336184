import { apiVersionOf, hasReason } from "@slipway/client";
import { type Manifest, ManifestError } from "../../../manifests/manifest.js";
import { type PlanOptions, planRollout } from "../plan.js";
import type { Plan } from "../plan-data.js";
import type { ScratchCluster } from "../scratch-cluster.js";

/**
 * Plans against `kubectl get -o yaml --show-managed-fields`. `scratch` is an empty scratch cluster, and
 * `options.cluster` is its cluster.
 */
export async function planFromExport(
  manifests: readonly Manifest[],
  exported: readonly Manifest[],
  scratch: ScratchCluster,
  options: PlanOptions,
): Promise<Plan> {
  const objects = exported.map(({ object }) => object);
  const namespace = options.recordNamespace ?? options.namespace ?? "default";
  const home = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
  const namesHome = [...manifests, ...exported].some(
    ({ object }) => object.kind === home.kind && object.metadata.name === namespace,
  );
  await scratch.seed(namesHome ? objects : [...objects, home]).catch((error) => {
    if (!hasReason(error, "BadRequest")) throw error;
    throw new ManifestError([`${exported[0]?.file}: ${error.message}`]);
  });

  const warnings = await gapsIn(exported, scratch);
  for (const text of warnings) options.onProgress?.({ type: "warning", text });
  const plan = await planRollout(manifests, options);
  return {
    ...plan,
    objects: plan.objects.map((object) => ({ ...object, predicted: true })),
    warnings: [...warnings, ...plan.warnings],
  };
}

async function gapsIn(exported: readonly Manifest[], { cluster }: ScratchCluster) {
  const { resources } = await cluster.discover();
  const served = new Set(resources.map((it) => `${apiVersionOf(it)} ${it.kind}`));
  const gaps = new Set<string>();
  for (const { object, file } of exported) {
    if (served.has(`${object.apiVersion} ${object.kind}`)) continue;
    gaps.add(
      `${file}: each ${object.kind} is ignored, since the export lacks the CRD of that kind`,
    );
  }
  const [first] = exported;
  if (first && !exported.some(({ object }) => object.metadata.managedFields)) {
    const effect = "so owners, conflicts and removed fields will be wrong";
    gaps.add(
      `${first.file}: it has no managed fields, ${effect}. Export with --show-managed-fields`,
    );
  }
  return [...gaps];
}
