// Running Go test programs that use only the testing package.
import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { programPath } from "./ginkgo.js";
import type { Result } from "./suite.js";

const OUTPUT_KEPT = 4000;

/** A result for each test without subtests, and a failure for a program that failed otherwise. */
export async function runGoTests(name: string, args: readonly string[], options: SpawnOptions) {
  const child = spawn(programPath(name), ["-test.v", ...args], options);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk) => {
      output += chunk;
    });
  }
  const [code] = await once(child, "close");
  const failure = output.slice(-OUTPUT_KEPT);
  const verdicts = [...output.matchAll(/^\s*--- (PASS|FAIL): (\S+)/gm)];
  const results = verdicts
    .filter(([, , test]) => !verdicts.some(([, , other]) => other?.startsWith(`${test}/`)))
    .map(
      ([, verdict, test = ""]): Result => ({ name: test, ...(verdict === "FAIL" && { failure }) }),
    );
  const isExplained = code === 0 || results.some((result) => result.failure !== undefined);
  return isExplained ? results : [...results, { name, failure }];
}
