// Running Go test programs that use Ginkgo.

import type { SpawnOptions } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withFolder } from "../temp-folder.js";
import { runProgram, withCrash } from "./go-program.js";
import type { Result } from "./suite.js";

const OUTPUT_KEPT = 2000;

type SpecReport = Readonly<{
  ContainerHierarchyTexts: string[] | null;
  LeafNodeType: string;
  LeafNodeText: string;
  State: string;
  Failure?: Readonly<{ Message: string; Location: { FileName: string; LineNumber: number } }>;
}>;

/** A result for each spec that ran, and a failure for a set-up that failed or a program that died. */
export function runGinkgo(name: string, args: readonly string[], options: SpawnOptions) {
  return withFolder(async (folder): Promise<Result[]> => {
    const file = join(folder, "report.json");
    const flags = [`--ginkgo.json-report=${file}`, "--ginkgo.no-color", ...args];
    const { code, output } = await runProgram(
      name,
      flags,
      { cwd: folder, ...options },
      OUTPUT_KEPT,
    );
    const suites: { SpecReports: SpecReport[] | null }[] = existsSync(file)
      ? JSON.parse(readFileSync(file, "utf8"))
      : [];
    const results = suites.flatMap(({ SpecReports }) => SpecReports ?? []).flatMap(resultOf);
    return withCrash(results, code, { name, failure: output });
  });
}

function resultOf(report: SpecReport): Result | [] {
  const { ContainerHierarchyTexts, LeafNodeType, LeafNodeText, State, Failure } = report;
  if (State === "skipped" || State === "pending") return [];
  const words = [...(ContainerHierarchyTexts ?? []), LeafNodeText || LeafNodeType];
  const name = words.join(" ").replace(/\s+/g, " ").trim();
  if (State === "passed") return LeafNodeType === "It" ? { name } : [];
  const place = `${Failure?.Location.FileName}:${Failure?.Location.LineNumber}`;
  return { name, failure: `${State} at ${place}\n${Failure?.Message.slice(0, OUTPUT_KEPT)}` };
}
