// A write as policies and webhooks see it: in the version that they asked for, or as a Scale.

import { apiVersionOf, type KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { Rbac } from "../auth/rbac.js";
import { memoize } from "../conventions/memoize.js";
import { subresourceRow } from "../engine/subresources.js";
import { resolveKind } from "../engine/worker/kind-cache.js";
import { scaleOf } from "../engine/worker/views.js";
import type { WriteRequest } from "../engine/write/write-request.js";
import { type Attributes, type Facts, nameIn, type Version } from "./attributes.js";
import { snapshotReader } from "./snapshot.js";

/** The result is shared: never change it. */
export const parseShared = memoize(256, (json): KubeObject => JSON.parse(json));

export function namespaceOf({ namespaceObject }: Facts): KubeObject | undefined {
  return namespaceObject === undefined ? undefined : parseShared(namespaceObject);
}

const readRbac = snapshotReader((objects: KubeObject[]) => new Rbac(objects));

export function rbacOf({ rbac }: Facts): Rbac {
  if (!rbac) throw new Error("the roles were not sent with this request");
  return readRbac(rbac);
}

export async function convert(object: KubeObject, from: Version, to: Version): Promise<KubeObject> {
  if (object.apiVersion === apiVersionOf(to)) return object;
  const [source, target] = [await resolveKind(from), await resolveKind(to)];
  return target.fromStored(source.toStored(structuredClone(object)));
}

export async function viewIn(version: Version, attributes: Attributes): Promise<Attributes> {
  const [own] = attributes.versions;
  async function show(object: KubeObject | undefined): Promise<KubeObject | undefined> {
    if (!object) return undefined;
    return attributes.subresource === "scale"
      ? scaleOf(await resolveKind(own), object)
      : convert(object, own, version);
  }
  return { ...attributes, object: await show(attributes.object), old: await show(attributes.old) };
}

/** The `options` of an `AdmissionRequest`. A patch counts as the create or update that it causes. */
export function optionsOf(
  request: WriteRequest,
  { operation }: Facts,
  deletion?: object,
): JsonObject {
  const kind = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions" }[
    operation
  ];
  const given =
    "manager" in request
      ? {
          dryRun: request.dryRun ? ["All"] : [],
          fieldManager: request.isManagerImplied ? undefined : request.manager,
          fieldValidation: request.fieldValidation,
        }
      : deletion;
  const entries = Object.entries(given ?? {}).filter(
    ([, value]) => value !== undefined && value.length !== 0,
  );
  return { ...Object.fromEntries(entries), kind, apiVersion: "meta.k8s.io/v1" };
}

/** An `AdmissionRequest` without its uid and objects. */
export function requestOf(attributes: Attributes, version: Version): JsonObject {
  const { versions, subresource, operation, options, storage, user } = attributes;
  const kindOf = ({ group, version, kind }: Version) =>
    subresourceRow(subresource)?.type ?? { group, version, kind };
  const resourceOf = ({ group, version, plural }: Version) => ({
    group,
    version,
    resource: plural,
  });
  const name = nameIn(attributes);
  const namespace = storage === "namespaces" ? name : attributes.namespace;
  const { username, groups, uid, extra } = user;
  return {
    kind: kindOf(version),
    resource: resourceOf(version),
    requestKind: kindOf(versions[0]),
    requestResource: resourceOf(versions[0]),
    ...(subresource && { subResource: subresource, requestSubResource: subresource }),
    ...(name && { name }),
    ...(namespace && { namespace }),
    operation,
    userInfo: { username, groups, ...(uid && { uid }), ...(extra && { extra }) },
    dryRun: options.dryRun !== undefined,
    options,
  };
}
