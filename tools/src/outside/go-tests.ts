// Running Go test programs that use only the testing package.
import type { SpawnOptions } from "node:child_process";
import { runProgram, withCrash } from "./go-program.js";
import type { Result } from "./suite.js";

const OUTPUT_KEPT = 4000;

/** A result for each test without subtests, and a failure for a program that failed otherwise. */
export async function runGoTests(name: string, args: readonly string[], options: SpawnOptions) {
  const { code, output } = await runProgram(name, ["-test.v", ...args], options);
  const failure = output.slice(-OUTPUT_KEPT);
  const verdicts = [...output.matchAll(/^\s*--- (PASS|FAIL): (\S+)/gm)];
  const results = verdicts
    .filter(([, , test]) => !verdicts.some(([, , other]) => other?.startsWith(`${test}/`)))
    .map(
      ([, verdict, test = ""]): Result => ({ name: test, ...(verdict === "FAIL" && { failure }) }),
    );
  return withCrash(results, code, { name, failure });
}
