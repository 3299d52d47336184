// Runs a suite that nobody here wrote, on Slipway or, with --real, on Kubernetes' own programs.
import { parseArgs } from "node:util";
import { conformance } from "./conformance.js";
import { controllerRuntime } from "./controller-runtime.js";
import { isIsolated, runIsolated } from "./isolation.js";
import type { Suite } from "./suite.js";

const SUITES: Readonly<Record<string, Suite>> = {
  conformance,
  "controller-runtime": controllerRuntime,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { real: { type: "boolean", default: false }, only: { type: "string", default: "" } },
});
const suite = new Map(Object.entries(SUITES)).get(positionals[0] ?? "");
if (!suite || positionals.length > 1) {
  const names = Object.keys(SUITES).join("|");
  console.error(`usage: npm run outside -- ${names} [--real] [--only REGEXP]`);
  process.exit(2);
}

if (isIsolated()) {
  let [passed, failed] = [0, 0];
  await suite.run({ real: values.real, only: new RegExp(values.only) }, ({ name, failure }) => {
    if (failure === undefined) passed++;
    else {
      failed++;
      console.log(`FAILED ${name}\n${failure.replace(/^/gm, "  ")}`);
    }
  });
  console.log(`${passed} passed, ${failed} failed`);
  process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
} else {
  suite.build();
  process.exitCode = runIsolated();
}
