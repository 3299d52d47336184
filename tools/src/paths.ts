import { fileURLToPath } from "node:url";

/** The absolute form of a path that is relative to the top of the repository. */
export function repositoryPath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** The built command. */
export const SLIPWAY = repositoryPath("apps/runtime/dist/bin.js");
