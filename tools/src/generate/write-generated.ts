import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { repositoryPath } from "../paths.js";

/** Writes a module of the repository, under a notice that names the file of its generator. */
export function writeGenerated(path: string, generator: string, source: string): void {
  const file = repositoryPath(path);
  const notice = `// Generated from Kubernetes 1.34 by tools/src/generate/${generator}. Do not edit.`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${notice}\n${source}\n`);
}
