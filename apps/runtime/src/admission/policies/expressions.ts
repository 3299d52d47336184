// The CEL of policies and match conditions. It is slow to load, so import it on first use.
import type { CelValue } from "@bufbuild/cel";
import type { JsonValue } from "@slipway/core";
import { accountGroups, accountUsername } from "../../auth/users.js";
import type { Scope } from "../../cel/check.js";
import { authorizerValue, type Question } from "../../cel/functions/authorizer.js";
import { type CheckedProgram, compile, ExpressionError } from "../../cel/program.js";
import { typeNamed } from "../../cel/signatures.js";
import {
  BOOL,
  DYN,
  listOf,
  mapOf,
  mayBe,
  printType,
  STRING,
  type Type,
  UNTYPED,
} from "../../cel/types.js";
import { type Converted, toCel } from "../../cel/values.js";
import { joinErrors } from "../../conventions/join-errors.js";
import { NO_RESOURCE } from "../../conventions/request-info.js";
import type {
  MatchCondition,
  ValidatingAdmissionPolicySpec,
} from "../../structs/generated/types.js";
import { type Attributes, nameIn, type Version } from "../attributes.js";
import { rbacOf, requestOf } from "../view.js";

export type Expression = Readonly<{ source: string; program?: CheckedProgram; error?: string }>;
export type Bindings = Record<string, CelValue>;
export type Result = Readonly<{ value?: CelValue; error?: string; work: number }>;

function struct(fields: Record<string, Type>): Type {
  const types = new Map(Object.entries(fields));
  return { name: "object", field: (name) => types.get(name) };
}

const KIND = struct({ group: STRING, version: STRING, kind: STRING });
const RESOURCE = struct({ group: STRING, version: STRING, resource: STRING });
const TEXTS = listOf(STRING);
const REQUEST = struct({
  kind: KIND,
  resource: RESOURCE,
  subResource: STRING,
  requestKind: KIND,
  requestResource: RESOURCE,
  requestSubResource: STRING,
  name: STRING,
  namespace: STRING,
  operation: STRING,
  userInfo: struct({
    username: STRING,
    uid: STRING,
    groups: TEXTS,
    extra: mapOf(STRING, TEXTS),
  }),
  dryRun: BOOL,
  options: DYN,
});
const TEXT_BY_KEY = mapOf(STRING, STRING);
/** Kubernetes declares only these fields, and spells one of them `UID`. */
const NAMESPACE = struct({
  metadata: struct({
    name: STRING,
    generateName: STRING,
    namespace: STRING,
    labels: TEXT_BY_KEY,
    annotations: TEXT_BY_KEY,
    UID: STRING,
    creationTimestamp: DYN,
    deletionGracePeriodSeconds: DYN,
    deletionTimestamp: DYN,
    generation: DYN,
    resourceVersion: STRING,
    finalizers: TEXTS,
  }),
  spec: struct({ finalizers: TEXTS }),
  status: struct({ conditions: DYN, phase: STRING }),
});
const AUTHORIZER: Type = {
  ...struct({ requestResource: typeNamed("ResourceCheck") }),
  ...typeNamed("Authorizer"),
};
/** The types that a variable keeps, beside lists and maps of them. */
const PLAIN_TYPES = /^(bool|u?int|double|string|bytes|null_type|google\.protobuf\..*)$/;
const BASE_SCOPE: Scope = new Map(
  Object.entries({
    object: UNTYPED,
    oldObject: UNTYPED,
    request: REQUEST,
    namespaceObject: NAMESPACE,
    authorizer: AUTHORIZER,
  }),
);

function asVariable(type: Type = DYN): Type {
  const { name, key, item } = type;
  if (name === "list") return listOf(asVariable(item));
  if (name === "map") return mapOf(asVariable(key), asVariable(item));
  return type === UNTYPED || PLAIN_TYPES.test(name) ? type : DYN;
}

function compileAs(source: string, scope: Scope, ...wanted: string[]): Expression {
  try {
    const program = compile(source, scope);
    const { result } = program;
    if (wanted.length === 0 || mayBe(result, ...wanted)) return { source, program };
    const demand = wanted.length === 1 ? wanted.join() : `one of [${wanted.join(" ")}]`;
    return { source, error: `must evaluate to ${demand} but got ${printType(result)}` };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { source, error: `compilation failed: ERROR: <input>: ${error.message}` };
  }
}

export function compileConditions(conditions: readonly MatchCondition[] = [], scope = BASE_SCOPE) {
  return conditions.map(({ expression }) => compileAs(expression, scope, "bool"));
}

export function compilePolicy(spec: ValidatingAdmissionPolicySpec) {
  const scope = new Map(BASE_SCOPE);
  if (spec.paramKind) scope.set("params", UNTYPED);
  const conditions = compileConditions(spec.matchConditions, scope);
  // Each variable sees only those before it.
  const types = new Map<string, Type>();
  scope.set("variables", { name: "object", field: (name) => types.get(name) });
  const variables = (spec.variables ?? []).map(({ name, expression }) => {
    const compiled = compileAs(expression, scope);
    types.set(name, asVariable(compiled.program?.result));
    return { name, ...compiled };
  });
  const messageScope = new Map([...scope].filter(([name]) => name !== "authorizer"));
  const validations = (spec.validations ?? []).map((validation) => ({
    ...validation,
    test: compileAs(validation.expression, scope, "bool"),
    wording: validation.messageExpression
      ? compileAs(validation.messageExpression, messageScope, "string")
      : undefined,
  }));
  const annotations = (spec.auditAnnotations ?? []).map(({ valueExpression }) =>
    compileAs(valueExpression, scope, "string", "null_type"),
  );
  return { conditions, variables, validations, annotations };
}

export function evaluate({ source, program, error }: Expression, bindings: Bindings): Result {
  if (!program) return { error: `compilation error: ${error}`, work: 0 };
  const outcome = program.run(bindings);
  if (outcome.error === undefined) return outcome;
  return {
    error: `expression '${source}' resulted in error: ${outcome.error}`,
    work: outcome.work,
  };
}

/** Whether all hold, or why that is unknown. One that is false outweighs any error. */
export function testConditions(
  conditions: readonly Expression[],
  bindings: Bindings,
): boolean | string {
  const errors: string[] = [];
  for (const condition of conditions) {
    const { value, error } = evaluate(condition, bindings);
    if (value === false) return false;
    if (error) errors.push(error);
  }
  return joinErrors(errors) ?? true;
}

/** Parameters and Namespaces outlive a request, and so does their conversion. */
const sharedValues: Converted = new WeakMap();

export function sharedValue(value: JsonValue | undefined): CelValue {
  return toCel(value ?? null, undefined, sharedValues);
}

/** The variables that every expression has. `view` is already in `version`. */
export function bindingsFor(view: Attributes, version: Version): Bindings {
  const { user, subresource, namespace } = view;
  const converted: Converted = new WeakMap();
  const value = (json: JsonValue | undefined) => toCel(json ?? null, undefined, converted);
  function ask({ account, ...question }: Question) {
    const asked = account && {
      username: accountUsername(account.namespace, account.name),
      groups: accountGroups(account.namespace),
    };
    return rbacOf(view).decide({ ...NO_RESOURCE, verb: "", ...question, user: asked ?? user });
  }
  const [{ group, plural: resource }] = view.versions;
  const question = { group, resource, subresource, namespace, name: nameIn(view) };
  return {
    object: value(view.object),
    oldObject: value(view.old),
    request: value(requestOf(view, version)),
    namespaceObject: null,
    authorizer: authorizerValue({ ask, question: {} }),
    "authorizer.requestResource": authorizerValue({ ask, question }),
  };
}
