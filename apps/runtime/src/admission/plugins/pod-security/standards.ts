// The Pod Security Standards, up to Kubernetes 1.34.

import { containersOf } from "../../../kinds/builtin/pod/containers/each-container.js";
import type { Pod } from "../../../structs/generated/types.js";
import { BASELINE } from "./baseline.js";
import type { Violation } from "./checks.js";
import { RESTRICTED } from "./restricted.js";

export const LEVELS = ["privileged", "baseline", "restricted"];

export type Standard = Readonly<{ level: string; version: string }>;
export type PodLike = Pick<Pod, "metadata" | "spec">;

export function violationsOf(
  { metadata, spec }: PodLike,
  { level, version }: Standard,
): Violation[] {
  const minor = version === "latest" ? Infinity : Number(version.slice("v1.".length));
  const annotations = Object.entries(metadata.annotations ?? {});
  const subject = { spec, annotations, containers: containersOf(spec), minor };
  const rows = [BASELINE, RESTRICTED]
    .slice(0, LEVELS.indexOf(level))
    .flat()
    .filter(({ since = 0 }) => since <= minor);
  const isWindows = spec.os?.name === "windows" && minor >= 25;
  const replaced = new Set(rows.map(({ replaces }) => replaces));
  return rows
    .filter(({ check, linuxOnly }) => !replaced.has(check) && !(linuxOnly && isWindows))
    .map(({ check }) => check(subject))
    .filter((found) => found !== false);
}
