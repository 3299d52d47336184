import type { KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";

/** The value at each dotted path, as field selectors compare it. */
export function textsAt(paths: readonly string[], object: KubeObject): Record<string, string> {
  const textAt = (path: string) => String(valueAt(object, ...path.split(".")) ?? "");
  return Object.fromEntries(paths.map((path) => [path, textAt(path)]));
}
