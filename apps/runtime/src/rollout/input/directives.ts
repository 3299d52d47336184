// What an object's annotations tell the rollout to do with it.

import type { KubeObject } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import type { ReadinessRule } from "../../readiness/readiness.js";
import { READY } from "../../readiness/verdict.js";
import { annotationOf, annotationPath, readinessKeys, YIELD } from "../objects/annotations.js";
import { type Complain, readHook } from "../objects/hook.js";
import { CREATE_ONLY, createOnlyMark } from "../objects/marks.js";
import type { Directives } from "../objects/member.js";
import { leadsAnywhere, parseYieldPaths, type YieldPath } from "../objects/yield-paths.js";

const PATH_ADVICE = "Write paths such as .spec.replicas or .webhooks[*].clientConfig.caBundle";

/** `complain` hears what makes the input unusable, and `warn` what has no effect. */
export async function readDirectives(
  object: KubeObject,
  complain: Complain,
  warn: Complain,
): Promise<Directives> {
  const createOnly = valueAt(object, ...annotationPath(CREATE_ONLY));
  if (createOnly !== undefined && !/^(true|false)$/i.test(annotationOf(object, CREATE_ONLY))) {
    complain(CREATE_ONLY, 'must be "true" or "false", in quotes');
  }
  return {
    hook: readHook(object, complain),
    isCreateOnly: createOnlyMark(object) !== undefined,
    yields: yieldPaths(object, complain, warn),
    readiness: await readinessRule(object, complain),
  };
}

function yieldPaths(object: KubeObject, complain: Complain, warn: Complain): YieldPath[] {
  if (valueAt(object, ...annotationPath(YIELD)) === undefined) return [];
  const entries = parseYieldPaths(annotationOf(object, YIELD));
  if (entries.length === 0) complain(YIELD, `is empty, or is not text. ${PATH_ADVICE}`);
  return entries.flatMap(({ text, steps }) => {
    if (!steps) complain(YIELD, `has ${JSON.stringify(text)}, which is malformed. ${PATH_ADVICE}`);
    else if (!leadsAnywhere(steps, object)) {
      warn(YIELD, `has ${text}, which matches nothing in the manifest`);
    }
    return steps ? { text, steps } : [];
  });
}

async function readinessRule(
  object: KubeObject,
  complain: Complain,
): Promise<ReadinessRule | undefined> {
  const keys = readinessKeys(object);
  if (keys.length === 0) return undefined;
  const { expressionRule } = await import("../../readiness/expression.js");
  const rules: ReadinessRule[] = [];
  for (const key of keys) {
    try {
      rules.push(expressionRule(annotationOf(object, key)));
    } catch (error) {
      complain(key, `must be a CEL expression over self: ${messageOf(error)}`);
    }
  }
  return (live, context) =>
    rules.map((rule) => rule(live, context)).find(({ state }) => state !== "ready") ?? READY;
}
