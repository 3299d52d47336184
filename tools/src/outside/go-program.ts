// Building and running Go test programs.
import { execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { repositoryPath } from "../paths.js";
import type { Result } from "./suite.js";

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "slipway-outside");

export type Ended = Readonly<{ code: number | null; output: string }>;

function programPath(name: string): string {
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

/** `output` is stdout and stderr together, cut to the last `keptCharacters`. */
export async function runProgram(
  name: string,
  args: readonly string[],
  options: SpawnOptions,
  keptCharacters = Number.POSITIVE_INFINITY,
): Promise<Ended> {
  const child = spawn(programPath(name), args, options);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk) => {
      output = (output + chunk).slice(-keptCharacters);
    });
  }
  const [code] = await once(child, "close");
  return { code, output };
}

/** Adds `crash` if the program failed though none of its tests did. */
export function withCrash(results: Result[], code: Ended["code"], crash: Result): Result[] {
  const isExplained = code === 0 || results.some(({ failure }) => failure !== undefined);
  return isExplained ? results : [...results, crash];
}
