import { getOwn } from "@slipway/core";
import type {
  KindSubresource,
  PublishedSubresource,
  ServedResource,
  TypeName,
} from "../kinds/kind.js";

type Row = Readonly<{
  /** The storage that has it, or the flag by which a resource says so. */
  offeredBy: string;
  verbs: readonly string[];
  /** The kind that it takes, if that is not the resource's own. */
  type?: TypeName;
  /** A retired API version of `type` that is still read. */
  formerVersion?: string;
  /** Whether the resource's `Kind` says what a write through it may change. */
  followsKind?: true;
  /** It is served only in a whole cluster. */
  needsKubelets?: true;
}>;

const EDITABLE = ["get", "patch", "update"];
const CREATABLE = ["create"];

/**
 * Every subresource. Those that are created store nothing themselves: `Engine.act` serves each,
 * but for `token`, which is one of the `QUESTIONS`.
 */
const SUBRESOURCES = {
  approval: {
    offeredBy: "certificatesigningrequests.certificates.k8s.io",
    verbs: EDITABLE,
    followsKind: true,
  },
  binding: {
    offeredBy: "pods",
    verbs: CREATABLE,
    type: { group: "", version: "v1", kind: "Binding" },
  },
  ephemeralcontainers: { offeredBy: "pods", verbs: EDITABLE, followsKind: true },
  eviction: {
    offeredBy: "pods",
    verbs: CREATABLE,
    type: { group: "policy", version: "v1", kind: "Eviction" },
    formerVersion: "policy/v1beta1",
  },
  finalize: { offeredBy: "namespaces", verbs: ["update"] },
  log: { offeredBy: "pods", verbs: ["get"], needsKubelets: true },
  resize: { offeredBy: "pods", verbs: EDITABLE, followsKind: true },
  scale: {
    offeredBy: "hasScale",
    verbs: EDITABLE,
    type: { group: "autoscaling", version: "v1", kind: "Scale" },
  },
  status: { offeredBy: "hasStatus", verbs: EDITABLE, followsKind: true },
  token: {
    offeredBy: "serviceaccounts",
    verbs: CREATABLE,
    type: { group: "authentication.k8s.io", version: "v1", kind: "TokenRequest" },
  },
} satisfies Record<string, Row>;

export type Subresource = keyof typeof SUBRESOURCES;

export function subresourceRow(name: string | undefined): Row | undefined {
  return name ? getOwn<Row>(SUBRESOURCES, name) : undefined;
}

/** The subresource of this name, if the resource has it. */
export function findSubresource(
  resource: ServedResource,
  name: string,
  hasKubelets = false,
): Subresource | undefined {
  const { storage, hasScale, hasStatus } = resource;
  const offers = [storage, hasScale && "hasScale", hasStatus && "hasStatus"];
  const row = subresourceRow(name);
  if (row?.needsKubelets && !hasKubelets) return undefined;
  return row && offers.includes(row.offeredBy) ? (name as Subresource) : undefined;
}

/** The name under which a `Kind` knows the subresource, if it has a say in it. */
export function kindSubresource(name: Subresource | undefined): KindSubresource | undefined {
  return subresourceRow(name)?.followsKind && (name as KindSubresource);
}

export function publishedSubresources(
  resource: ServedResource,
  hasKubelets: boolean,
): PublishedSubresource[] {
  const rows = Object.entries<Row>(SUBRESOURCES);
  const offered = rows.filter(([name]) => findSubresource(resource, name, hasKubelets));
  return offered.map(([name, { verbs, type }]) => ({ name, verbs, type }));
}
