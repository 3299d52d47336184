import type { LabelSelector } from "@slipway/bimultimap";
import type { Cluster, Kind, KubeObject, ObjectHead, Resource } from "@slipway/client";
import { DefinitionError } from "../errors.js";
import type { Optional } from "../loop/result.js";
import { anyObject, callable, dnsLabel, listOf, oneOf, resource, shape } from "../options.js";
import { type Controller, fromPlan } from "../plan.js";
import { resourceName } from "../resources.js";
import { type Right, rights } from "../rights.js";

export type Operation = "CREATE" | "UPDATE" | "DELETE";

/** What a webhook knows of a request, beside its object. */
export interface AdmissionContext<T> {
  readonly operation: Operation;
  /** The stored object, unless this is a create. */
  readonly old: T | undefined;
  readonly user: Readonly<{ username: string; groups: readonly string[] }>;
  readonly dryRun: boolean;
  /** For reading only: a request may be a dry run, or be refused later. */
  readonly cluster: Cluster;
  /** Aborts once the API server has stopped waiting. */
  readonly signal: AbortSignal;
  /** Shows a warning to whoever made the request. */
  warn(text: string): void;
}

/** Why an object is refused. With a `field`, such as `spec.image`, clients can point at it. */
export type Problem = string | Readonly<{ field: string; message: string }>;

export interface AdmissionHooks<T> {
  /** Changes the object in place, or returns a new one. Called on create and update. */
  default?(object: T, context: AdmissionContext<T>): Optional<T>;
  /** Returns the problems, if any. Throwing refuses the request too. */
  validate?(object: T, context: AdmissionContext<T>): Optional<Problem | readonly Problem[]>;
  /** When `validate` is called. Default: create and update. */
  readonly operations?: readonly Operation[];
  /** What becomes of a request while the webhook is down. Default: `Fail`. */
  readonly failurePolicy?: "Fail" | "Ignore";
}

export interface AdmissionOptions<T> extends AdmissionHooks<T> {
  /** Default: the kind in lower case, and `-admission`. */
  readonly name?: string;
  /** For a built-in kind, the default is all but `kube-system` and the controller's own. */
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  /** What its role needs for the calls through `context.cluster`. */
  readonly rights?: readonly Right[];
}

export type Admission = Readonly<{
  kind: Resource;
  name: string;
  hooks: AdmissionOptions<KubeObject>;
}>;

export const ADMISSION_CHECKS = {
  default: callable,
  validate: callable,
  operations: listOf(oneOf("CREATE", "UPDATE", "DELETE"), { mayBeEmpty: false }),
  failurePolicy: oneOf("Fail", "Ignore"),
};

export function admissionFor(
  kind: Resource,
  hooks: AdmissionOptions<KubeObject>,
  name: string,
): Admission | undefined {
  return hooks.default || hooks.validate ? { kind, name, hooks } : undefined;
}

const selector = shape({}, { matchLabels: anyObject, matchExpressions: listOf(anyObject) });
const checkOptions = shape(
  {},
  {
    ...ADMISSION_CHECKS,
    name: dnsLabel,
    namespaceSelector: selector,
    objectSelector: selector,
    rights,
  },
);

/** Defaulting and validation for any kind, built-in ones too. Give it to `run` like a controller. */
export function admission<T extends ObjectHead = KubeObject>(
  kind: Kind<T, unknown>,
  options: AdmissionOptions<NoInfer<T>>,
): Controller {
  resource(kind, "admission(kind)");
  const path = `admission(${kind.kind})`;
  checkOptions(options, path);
  const { name = `${kind.kind.toLowerCase()}-admission`, rights = [] } = options;
  const admission = admissionFor(kind, options as AdmissionOptions<KubeObject>, name);
  if (!admission) throw new DefinitionError(path, 'give it "default", "validate" or both.');
  return fromPlan({ name, subject: resourceName(kind), kinds: [kind], rights, admission });
}
