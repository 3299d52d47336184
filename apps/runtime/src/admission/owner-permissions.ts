// OwnerReferencesPermissionEnforcement. It needs the catalog, so it runs on the main thread.
import { splitApiVersion } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { forbidden } from "../conventions/api-errors.js";
import type { RequestInfo } from "../conventions/request-info.js";
import type { Catalog } from "../engine/catalog.js";
import type { Transition, WriteCall } from "../engine/hooks.js";

/** An owner can have an object deleted, and a blocking one holds up the owner. Both take rights. */
export function checkOwnerPermissions(
  { endpoint: { resource }, request, user }: WriteCall,
  { previous, current }: Transition,
  catalog: Catalog,
  allows: (info: RequestInfo) => boolean,
): void {
  const subresource = ("subresource" in request && request.subresource) || "";
  if (!current || (resource.storage === "pods" && subresource === "status")) return;
  const everything = { verb: "*", group: "*", resource: "*", subresource: "*", name: "*" };
  if (allows({ ...everything, user, namespace: "" })) return;
  const [before, after] = [previous?.owners ?? [], current.owners ?? []];
  if (jsonEqual(before, after)) return;

  const { namespace, name } = current;
  const refuse = (why: string) => forbidden(resource, name, why);
  const itself = { group: resource.group, resource: resource.plural, subresource, namespace, name };
  if (previous && !allows({ ...itself, user, verb: "delete" })) {
    throw refuse("cannot set an ownerRef on a resource you can't delete: , <nil>");
  }

  const blocking = new Set(before.filter((it) => it.blockOwnerDeletion).map(({ uid }) => uid));
  for (const { apiVersion, kind, name, uid, blockOwnerDeletion } of after) {
    if (!blockOwnerDeletion || blocking.has(uid)) continue;
    const { group } = splitApiVersion(apiVersion);
    const owner = catalog.findType(apiVersion, kind)?.resource;
    if (!owner) {
      throw refuse(
        `cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion ${apiVersion} Kind ${kind}: no matches for kind "${kind}" in version "${apiVersion}"`,
      );
    }
    const finalizers = { group, resource: owner.plural, subresource: "finalizers", name };
    const home = owner.namespaced ? namespace : "";
    if (allows({ ...finalizers, user, verb: "update", namespace: home })) continue;
    throw refuse(
      "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>",
    );
  }
}
