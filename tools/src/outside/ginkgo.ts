// Building and running Go test programs that use Ginkgo.
import { execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { withFolder } from "../bench/servers.js";
import { repositoryPath } from "../paths.js";
import type { Result } from "./suite.js";

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "slipway-outside");
const OUTPUT_KEPT = 2000;

type SpecReport = Readonly<{
  ContainerHierarchyTexts: string[] | null;
  LeafNodeType: string;
  LeafNodeText: string;
  State: string;
  Failure?: Readonly<{ Message: string; Location: { FileName: string; LineNumber: number } }>;
}>;

export function programPath(name: string): string {
  return join(CACHE, `${name}.test`);
}

/** Without optimisation, which halves the build. Go skips what is up to date. */
export function buildProgram(module: string, goPackage: string, name: string): void {
  const flags = ["-gcflags=all=-N -l", "-ldflags=-s -w", "-vet=off"];
  execFileSync("go", ["test", "-c", ...flags, "-o", programPath(name), goPackage], {
    cwd: repositoryPath(`tools/outside/${module}`),
    stdio: ["ignore", "ignore", "inherit"],
  });
}

/** A result for each spec that ran, and a failure for a set-up that failed or a program that died. */
export function runProgram(name: string, args: readonly string[], options: SpawnOptions) {
  return withFolder(async (folder): Promise<Result[]> => {
    const file = join(folder, "report.json");
    const flags = [`--ginkgo.json-report=${file}`, "--ginkgo.no-color", ...args];
    const child = spawn(programPath(name), flags, { cwd: folder, ...options });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (chunk) => {
        output = (output + chunk).slice(-OUTPUT_KEPT);
      });
    }
    const [code] = await once(child, "close");
    const suites: { SpecReports: SpecReport[] | null }[] = existsSync(file)
      ? JSON.parse(readFileSync(file, "utf8"))
      : [];
    const results = suites.flatMap(({ SpecReports }) => SpecReports ?? []).flatMap(resultOf);
    const isExplained = code === 0 || results.some(({ failure }) => failure !== undefined);
    return isExplained ? results : [...results, { name, failure: output }];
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
