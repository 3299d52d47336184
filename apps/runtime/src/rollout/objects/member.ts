import { type KubeObject, nameOf, type Resource, splitApiVersion } from "@slipway/client";
import { qualified } from "../../conventions/resources.js";
import type { FieldPath, Manifest } from "../../manifests/manifest.js";
import type { ReadinessRule } from "../../readiness/readiness.js";
import { type ObjectRef, titleOf, type Verdict } from "../report.js";
import { textAt } from "./fields.js";
import type { Hook } from "./hook.js";
import type { YieldPath } from "./yield-paths.js";

/** One object of a rollout, whether it is to be applied or removed. */
export type Member = Readonly<{
  id: string;
  title: string;
  ref: ObjectRef;
  /** The kind with its API group: `Deployment.apps`, `Secret`. */
  type: string;
  object: KubeObject;
  /** Absent while neither the target nor the input defines the kind. */
  resource?: Resource;
  manifest?: Manifest;
  /** The `--annotate` that gave it an annotation, by key. */
  annotatedBy?: ReadonlyMap<string, string>;
  hook?: Hook;
}>;

/** What an object's annotations ask for. */
export type Directives = Readonly<{
  hook?: Hook;
  isCreateOnly: boolean;
  yields: readonly YieldPath[];
  readiness?: ReadinessRule;
}>;

/** A member that comes from the input. Its `object` is what will be applied. */
export type Item = Member &
  Directives &
  Readonly<{
    manifest: Manifest;
    /** It is created for the rollout's sake, but is never recorded, stamped or deleted. */
    isUnmanaged?: true;
    /** Its name is a placeholder. Each run gives it a new one, from `generateName`. */
    isGenerated?: true;
    /** A Secret that comes from a revision without its values. It is never written. */
    lacksValues?: true;
  }>;

export type HookItem = Item & Readonly<{ hook: Hook }>;

/** Names an object in all of its API versions. */
export type Identity = Readonly<{ group: string; kind: string; namespace: string; name: string }>;

export const NAMESPACE = "Namespace";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";
export const API_SERVICE = "APIService.apiregistration.k8s.io";
export const JOB = "Job.batch";
export const CLAIM = "PersistentVolumeClaim";

export function idOf({ group, kind, namespace, name }: Identity): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

export function parseId(id: string): Identity {
  const [group = "", kind = "", namespace = "", ...name] = id.split("/");
  return { group, kind, namespace, name: name.join("/") };
}

export function namespaceId(name: string): string {
  return idOf({ group: "", kind: NAMESPACE, namespace: "", name });
}

export function memberOf(object: KubeObject, resource: Resource | undefined): Member {
  const { apiVersion, kind } = object;
  const { group } = splitApiVersion(apiVersion);
  const ref = { apiVersion, kind, ...nameOf(object) };
  const type = qualified(kind, group);
  return { id: idOf({ group, ...ref }), title: titleOf(ref), ref, type, object, resource };
}

/** Whether other objects go when it does. */
export function isContainer({ type }: Member): boolean {
  return type === NAMESPACE || type === CRD;
}

export function isHook(item: Item): item is HookItem {
  return item.hook !== undefined;
}

/** Whether it does its work once and ends, so that to do it again it must be created again. */
export function runsToCompletion({ type }: Member): boolean {
  return type === JOB || type === "Pod" || type === "Workflow.argoproj.io";
}

/** `file:line`, or the flag that a field comes from, or the object's name if it comes from no file. */
export function placeOf({ manifest, title, annotatedBy }: Member, path: FieldPath = []): string {
  const flag = path[1] === "annotations" && annotatedBy?.get(String(path[2]));
  if (flag) return `--annotate ${flag}`;
  return manifest ? `${manifest.file}:${manifest.lineOf(path)}` : title;
}

/** A failure that points at this field of the member's manifest, if it has one. */
export function failure({ manifest }: Member, path: FieldPath, message: string): Verdict {
  const place = manifest && { file: manifest.file, line: manifest.lineOf(path) };
  return { outcome: "failed", message, ...place };
}

/** The `type` of the objects that a CRD defines. */
export function definedType({ object }: Pick<Member, "object">): string {
  return qualified(textAt(object, "spec", "names", "kind"), textAt(object, "spec", "group"));
}

/** The API version that an APIService adds. */
export function servedVersion({ object }: Member): string {
  return `${textAt(object, "spec", "group")}/${textAt(object, "spec", "version")}`;
}
