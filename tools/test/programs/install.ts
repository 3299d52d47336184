// dep-tree: applies ConfigMaps two at a time, each after the one that it names.
import type { Cluster, ObjectOf } from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { hasCode } from "@slipway/core";
import { DependencyGraph } from "@slipway/dep-tree";

export async function install(cluster: Cluster, after: Record<string, string[]>): Promise<string> {
  const graph = new DependencyGraph({
    nodes: Object.keys(after).map((key) => ({ key })),
    edges: Object.entries(after).flatMap(([dependent, names]) =>
      names.map((prerequisite) => ({ dependent, prerequisite })),
    ),
  });
  try {
    const stored: Map<string, ObjectOf<typeof ConfigMap>> = await graph.run(
      (name, { signal }) => cluster.apply(ConfigMap, { metadata: { name } }, { signal }),
      { concurrency: 2 },
    );
    return `applied ${[...stored.keys()].join()}`;
  } catch (error) {
    if (!hasCode(error, "TASKS_FAILED")) throw error;
    return `failed ${[...error.failures.keys()].join()}, blocked ${error.blocked.join()}`;
  }
}
