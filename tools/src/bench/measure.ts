import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { repositoryPath } from "../paths.js";

export function median(values: readonly number[]): number {
  const middle = values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
  if (middle === undefined) throw new RangeError("Expected at least one sample.");
  return middle;
}

/** Compiles the Go program in a folder of `tools/peers` and returns the path of the binary. */
export function buildGoPeer(folder: string): string {
  const binary = repositoryPath(`node_modules/.cache/peers/${basename(folder)}`);
  execFileSync("go", ["build", "-o", binary, "."], {
    cwd: repositoryPath(`tools/peers/${folder}`),
    stdio: ["ignore", process.stderr, process.stderr],
  });
  return binary;
}
