import type { CelValue } from "@bufbuild/cel";
import { ApiError } from "@slipway/client";
import { lazyVariables } from "../../cel/functions/internal.js";
import { usableMessage } from "../../cel/program.js";
import type {
  MatchResources,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../../structs/generated/types.js";
import { type Attributes, forbiddenWrite, nameIn, type Version } from "../attributes.js";
import { matchesSelectors, versionFor } from "../matching.js";
import { snapshotReader } from "../snapshot.js";
import { namespaceOf, parseShared, viewIn } from "../view.js";
import type { PolicyInput } from "./catalog.js";
import {
  type Bindings,
  bindingsFor,
  compilePolicy,
  type Expression,
  evaluate,
  type Result,
  sharedValue,
  testConditions,
} from "./expressions.js";

type Compiled = ReturnType<typeof compilePolicy>;
type Violation = Readonly<{ message: string; reason?: string; isError?: boolean }>;

const MAX_WORK_PER_BINDING = 10_000_000;
const OUT_OF_BUDGET =
  "validation failed due to running out of cost budget, no further validation rules will be run";
const CODES: Record<string, number> = {
  Unauthorized: 401,
  Forbidden: 403,
  RequestEntityTooLarge: 413,
};

const readObjects = snapshotReader((objects: unknown[]) => objects);
const compiledPolicies = new WeakMap<ValidatingAdmissionPolicy, Compiled>();

function compiledOf(policy: ValidatingAdmissionPolicy): Compiled {
  const compiled = compiledPolicies.get(policy) ?? compilePolicy(policy.spec);
  compiledPolicies.set(policy, compiled);
  return compiled;
}

/** Throws the first denial, once every binding has had its chance to warn. */
export async function enforcePolicies(
  input: PolicyInput,
  attributes: Attributes,
  warn: (text: string) => void,
): Promise<void> {
  const objects = readObjects(input.snapshot);
  const namespace = namespaceOf(attributes);
  const parameters = input.parameters.map((json) => sharedValue(parseShared(json)));
  const views = new Map<Version, Bindings>();
  let denial: ApiError | undefined;

  for (const { policy: policyIndex, binding: bindingIndex, params } of input.bound) {
    const policy = objects[policyIndex] as ValidatingAdmissionPolicy;
    const binding = objects[bindingIndex] as ValidatingAdmissionPolicyBinding;
    const { matchResources, validationActions: actions = [] } = binding.spec;
    const version = match(policy.spec.matchConstraints, attributes, namespace?.metadata.labels);
    if (!version || !match(matchResources, attributes, namespace?.metadata.labels)) continue;

    const failsClosed = policy.spec.failurePolicy !== "Ignore";
    const title = `ValidatingAdmissionPolicy '${policy.metadata.name}'`;
    const bound = `${title} with binding '${binding.metadata.name}'`;
    if ("error" in params) {
      const lead = `${params.of === "policy" ? title : bound} denied request`;
      if (failsClosed)
        denial ??= deny(attributes, `${lead}: failed to configure ${params.of}: ${params.error}`);
      continue;
    }
    const base = views.get(version) ?? bindingsFor(await viewIn(version, attributes), version);
    views.set(version, base);
    for (const index of params) {
      const bindings = { ...base, params: parameters[index] ?? null };
      for (const { message, reason, isError } of violationsOf(
        compiledOf(policy),
        bindings,
        sharedValue(namespace),
      )) {
        if (isError && !failsClosed) continue;
        if (actions.includes("Warn")) warn(`Validation failed for ${bound}: ${message}`);
        if (actions.includes("Deny"))
          denial ??= deny(attributes, `${bound} denied request: ${message}`, reason);
      }
    }
  }
  if (denial) throw denial;
}

function match(
  given: MatchResources | undefined,
  attributes: Attributes,
  namespaceLabels: Record<string, string> | undefined,
): Version | undefined {
  const [own] = attributes.versions;
  if (!given) return own;
  const { resourceRules, excludeResourceRules, matchPolicy } = given;
  const name = nameIn(attributes);
  if (!matchesSelectors(given, attributes, namespaceLabels)) return undefined;
  if (excludeResourceRules && versionFor(excludeResourceRules, matchPolicy, attributes, name))
    return undefined;
  return resourceRules ? versionFor(resourceRules, matchPolicy, attributes, name) : own;
}

function deny(attributes: Attributes, message: string, reason = "Invalid"): ApiError {
  const { failure } = forbiddenWrite(attributes, message);
  const details = { ...failure.details, causes: [{ message }] };
  return new ApiError({ ...failure, reason, code: CODES[reason] ?? 422, details });
}

function violationsOf(
  policy: Compiled,
  bindings: Bindings,
  namespaceObject: CelValue,
): Violation[] {
  const applies = testConditions(policy.conditions, bindings);
  if (applies !== true) return applies === false ? [] : [{ message: applies, isError: true }];

  let work = 0;
  const run = (expression: Expression): Result => {
    if (work > MAX_WORK_PER_BINDING) return { error: OUT_OF_BUDGET, work: 0 };
    const result = evaluate(expression, bindings);
    work += result.work;
    return result;
  };
  bindings.namespaceObject = namespaceObject;
  if (policy.variables.length > 0) bindings.variables = variablesOf(policy, run);

  const violations: Violation[] = [];
  for (const { test, wording, message, reason } of policy.validations) {
    const { value, error } = run(test);
    if (error) violations.push({ message: error, isError: true });
    if (error || value === true) continue;
    const worded = wording && usableMessage(run(wording).value);
    violations.push({
      message: worded || message?.trim() || `failed expression: ${test.source.trim()}`,
      reason,
    });
  }
  // There is no audit log, but an annotation that cannot be computed is still a failure.
  for (const { error } of policy.annotations.map(run)) {
    if (error) violations.push({ message: error, isError: true });
  }
  return work > MAX_WORK_PER_BINDING ? [{ message: OUT_OF_BUDGET, isError: true }] : violations;
}

function variablesOf({ variables }: Compiled, run: (expression: Expression) => Result): CelValue {
  const results = new Map<string, Result>();
  return lazyVariables((name) => {
    const variable = variables.find((it) => it.name === name);
    if (!variable) throw new Error(`no such key: ${name}`);
    const result = results.get(name) ?? run(variable);
    results.set(name, result);
    if (result.error === undefined) return result.value ?? null;
    const cause = result.error.replace(`expression '${variable.source}' resulted in error: `, "");
    throw new Error(`composited variable "${name}" fails to evaluate: ${cause}`);
  });
}
