import type { Resource } from "@slipway/client";
import { listOf, resource, shape, text } from "./options.js";

/** A right that a controller needs for its calls through `context.cluster`. */
export type Right = Readonly<{
  kind: Resource;
  verbs: readonly string[];
  /** Such as `status`, `scale` or `log`. */
  subresource?: string;
  /** Only for the objects of these names. */
  names?: readonly string[];
}>;

/** A right that, with a namespace, holds only there. */
export type Rule = Right & Readonly<{ namespace?: string }>;

export const READ = ["get", "list", "watch"] as const;
export const WRITE = ["create", "update", "patch", "delete"] as const;

export const rights = listOf(
  shape(
    { kind: resource, verbs: listOf(text, { mayBeEmpty: false }) },
    { subresource: text, names: listOf(text, { mayBeEmpty: false }) },
  ),
);
