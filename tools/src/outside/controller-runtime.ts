// Those of controller-runtime's own tests that start an envtest.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { repositoryPath } from "../paths.js";
import { envtestAssets } from "../servers.js";
import { runGinkgo } from "./ginkgo.js";
import { buildProgram } from "./go-program.js";
import { runGoTests } from "./go-tests.js";
import type { Suite } from "./suite.js";

const MODULE = "sigs.k8s.io/controller-runtime";

/** Its tests are plain Go. The others' are Ginkgo specs. */
const APIUTIL = "client/apiutil";
/** They download Kubernetes 1.28. */
const SKIPPED = "/aggregatedDiscovery=false";

const PACKAGES = [
  "builder",
  "cache",
  "client",
  APIUTIL,
  "cluster",
  "controller",
  "controller/controllerutil",
  "envtest",
  "handler",
  "internal/recorder",
  "manager",
  "manager/internal/integration",
  "metrics/filters",
  "source",
  "webhook",
];

const programOf = (name: string): string => `controller-runtime-${name.replaceAll("/", "-")}`;

export const controllerRuntime: Suite = {
  build() {
    for (const name of PACKAGES) {
      buildProgram("controller-runtime", `${MODULE}/pkg/${name}`, programOf(name));
    }
  },
  /** `only` picks whole packages by their names or, if it matches none, specs. */
  async run({ real, only }, report) {
    const env = { ...process.env, KUBEBUILDER_ASSETS: envtestAssets(real ? "real" : "ours") };
    const sources = execFileSync("go", ["list", "-m", "-f", "{{.Dir}}", MODULE], {
      cwd: repositoryPath("tools/outside/controller-runtime"),
      encoding: "utf8",
    });
    const named = PACKAGES.filter((name) => only.test(name));
    const focus = named.length > 0 ? "" : only.source;
    // One at a time, since many specs give the server only a second.
    for (const name of named.length > 0 ? named : PACKAGES) {
      const options = { cwd: join(sources.trim(), "pkg", name), env };
      const results = await (name === APIUTIL
        ? runGoTests(programOf(name), [`-test.skip=${SKIPPED}`, `-test.run=${focus}`], options)
        : runGinkgo(programOf(name), focus ? [`--ginkgo.focus=${focus}`] : [], options));
      for (const result of results) report({ ...result, name: `${name}: ${result.name}` });
    }
  },
};
