import { spawnSync } from "node:child_process";
import { SLIPWAY } from "../paths.js";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export type Finished = Readonly<{ ok: boolean; stdout: string; stderr: string; ms: number }>;

/** Runs a program to its end. `ms` is the time of the whole process. */
export function run(program: string, args: readonly string[]): Finished {
  const startedAt = performance.now();
  const options = { encoding: "utf8", maxBuffer: MAX_OUTPUT_BYTES } as const;
  const { status, stdout, stderr, error } = spawnSync(program, args, options);
  if (error) throw error;
  return { ok: status === 0, stdout, stderr, ms: performance.now() - startedAt };
}

/** Runs the built command, and throws unless it exits with 0. */
export function slipway(...args: string[]): Finished {
  const finished = run(process.execPath, [SLIPWAY, ...args]);
  if (!finished.ok) throw new Error(`slipway ${args.join(" ")} failed:\n${finished.stderr}`);
  return finished;
}

/** Runs `apply`, and throws unless every object has this outcome. */
export function applyExpecting(outcome: string, ...args: string[]) {
  const { stdout, ms } = slipway("apply", "-o", "json", ...args);
  const objects: { outcome: string; kind: string; name: string }[] = JSON.parse(stdout).objects;
  const other = objects.find((object) => object.outcome !== outcome);
  if (other) throw new Error(`${other.kind} ${other.name} is ${other.outcome}, not ${outcome}`);
  return { ms, count: objects.length };
}
