import type { KubeObject } from "@slipway/client";
import { setOwn } from "@slipway/core";
import { memoize } from "../conventions/memoize.js";
import { valueAt } from "../conventions/value-at.js";

const stepsOf = memoize(1024, (path) => path.split("."));

/** The value at each dotted path, as field selectors compare it. */
export function textsAt(paths: readonly string[], object: KubeObject): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const path of paths) setOwn(texts, path, String(valueAt(object, ...stepsOf(path)) ?? ""));
  return texts;
}
