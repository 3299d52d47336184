// Those of Kubernetes' conformance specs that need no container, with the suite's set-up checks on.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startControlPlane } from "@slipway/runtime";
import { repositoryPath } from "../paths.js";
import { withKubernetes } from "../servers.js";
import { withFolder } from "../temp-folder.js";
import pods from "./conformance-pods.js";
import { runGinkgo } from "./ginkgo.js";
import { buildProgram } from "./go-program.js";
import type { Result, Suite } from "./suite.js";

const NODES = 3;
/** Most of the time is waiting, so there are many more shards than cores. */
const SHARDS = { ours: 12, real: 4 };
const REAL = {
  KUBE_NODES: String(NODES),
  KUBE_FLAGS: "--watch-cache=false --etcd-compaction-interval=20s",
  KUBE_PODS: fileURLToPath(new URL("conformance-pods.js", import.meta.url)),
};

type Use = (kubeconfig: string) => Promise<Result[]>;

export const conformance: Suite = {
  build: () => buildProgram("conformance", ".", "conformance"),
  async run({ real, only }, report) {
    const list = readFileSync(repositoryPath("tools/outside/conformance/specs.txt"), "utf8");
    const specs = list.split("\n").filter((name) => name && only.test(name));
    // Each shard has a cluster to itself, as the `[Serial]` specs need.
    const shards = deal(specs, real ? SHARDS.real : SHARDS.ours).map(async (shard) => {
      const use: Use = (kubeconfig) => runSpecs(shard, kubeconfig);
      const results = await (real
        ? withKubernetes((it) => use(it.kubeconfig), REAL)
        : withOurs(use));
      const ran = new Set(results.map(({ name }) => name));
      for (const result of results) report(result);
      for (const name of shard) if (!ran.has(name)) report({ name, failure: "It did not run." });
    });
    await Promise.all(shards);
  },
};

/** The slow ones are dealt first, so that no shard gets two. */
function deal(specs: readonly string[], hands: number): string[][] {
  const slowness = (name: string) => Number(name.includes("[Slow]"));
  const ordered = specs.toSorted((a, b) => slowness(b) - slowness(a));
  return Array.from({ length: Math.min(hands, specs.length) }, (_, hand) =>
    ordered.filter((_, position) => position % hands === hand),
  );
}

function withOurs(use: Use): Promise<Result[]> {
  return withFolder(async (folder) => {
    const plane = await startControlPlane({ nodes: NODES, pods });
    const kubeconfig = join(folder, "kubeconfig");
    writeFileSync(kubeconfig, plane.kubeconfig);
    return use(kubeconfig).finally(plane.stop);
  });
}

function runSpecs(specs: readonly string[], kubeconfig: string): Promise<Result[]> {
  const focus = specs.map((name) => {
    const pattern = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", " +");
    return `--ginkgo.focus=${pattern}$`;
  });
  const args = ["--provider=skeleton", `--kubeconfig=${kubeconfig}`, ...focus];
  // What the suite gathers after a failure comes from kubelets.
  return runGinkgo("conformance", [...args, "--dump-logs-on-failure=false"], {});
}
