import { createHash } from "node:crypto";
import { type KubeObject, nameOf } from "@slipway/client";
import { isCrd } from "../../conventions/resources.js";
import type { CrdOutline, Header } from "../stored-object.js";

/** The part of a header that needs no knowledge of the object's kind. */
export function headerOf(object: KubeObject): Header {
  const { uid = "", labels, ownerReferences, finalizers, deletionTimestamp } = object.metadata;
  const { namespace, name } = nameOf(object);
  return {
    namespace,
    name,
    uid,
    apiVersion: object.apiVersion,
    labels,
    owners: ownerReferences,
    finalizers,
    isDeleting: deletionTimestamp ? true : undefined,
    outline: isCrd(object) ? outlineOf(object) : undefined,
  };
}

function outlineOf(crd: KubeObject): CrdOutline {
  const spec = crd.spec as CrdOutline["spec"];
  const { acceptedNames, conditions } = (crd.status ?? {}) as CrdOutline["status"];
  const versions = spec.versions.map(({ schema, additionalPrinterColumns, ...rest }) => rest);
  return {
    hash: createHash("sha256").update(JSON.stringify(spec)).digest("base64url").slice(0, 22),
    spec: { group: spec.group, scope: spec.scope, names: spec.names, versions },
    status: { acceptedNames, conditions },
  };
}
