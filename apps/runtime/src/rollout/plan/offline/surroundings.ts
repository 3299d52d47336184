// What manifests take for granted, and a plan without a cluster must therefore make up.
import { type KubeObject, type Resource, splitApiVersion } from "@slipway/client";
import { isCrd, qualified } from "../../../conventions/resources.js";
import { definedType, NAMESPACE } from "../../objects/member.js";

type Inputs = Readonly<Record<"base" | "head", readonly KubeObject[]>>;

type Setting = Readonly<{
  served: readonly Resource[];
  /** Those that the command line names. */
  namespaces: readonly string[];
}>;

const groupOf = ({ apiVersion }: KubeObject): string => splitApiVersion(apiVersion).group;
const typeOf = (object: KubeObject): string => qualified(object.kind, groupOf(object));

/** The Namespaces and CRDs that must have been there before the base was applied. */
export function surroundingsOf(
  inputs: Inputs,
  { served, namespaces }: Setting,
): Readonly<{ objects: KubeObject[]; warnings: string[] }> {
  const homes = presupposed(inputs, {
    uses: (objects) =>
      objects.length === 0
        ? []
        : [...namespaces, ...objects.flatMap(({ metadata }) => metadata.namespace || [])],
    defines: (object) => (object.kind === NAMESPACE ? object.metadata.name : undefined),
  });

  // An unknown kind in a built-in group is a mistake, and a CRD's group has a dot.
  const builtIn = new Set(served.map(({ group }) => group));
  const isCustom = (it: KubeObject) => groupOf(it).includes(".") && !builtIn.has(groupOf(it));
  const types = presupposed(inputs, {
    uses: (objects) => objects.filter(isCustom).map(typeOf),
    defines: (object) => (isCrd(object) ? definedType({ object }) : undefined),
  });
  const all = [...inputs.base, ...inputs.head];
  const added = new Map(inputs.head.filter(isCrd).map((it) => [definedType({ object: it }), it]));
  const crds = types.map(
    (type) => added.get(type) ?? schemalessCrd(all.filter((it) => typeOf(it) === type)),
  );
  const undefinedTypes = types.filter((type) => !added.has(type)).join(", ");
  return {
    objects: [
      ...homes.map((name) => ({ apiVersion: "v1", kind: NAMESPACE, metadata: { name } })),
      ...crds,
    ],
    warnings: undefinedTypes
      ? [`The input has no CRD for ${undefinedTypes}, so those are compared but not validated`]
      : [],
  };
}

type Naming = Readonly<{
  uses(objects: readonly KubeObject[]): string[];
  defines(object: KubeObject): string | undefined;
}>;

/** The names that are used before any manifest has defined them. */
function presupposed({ base, head }: Inputs, { uses, defines }: Naming): string[] {
  const byBase = new Set(base.map(defines));
  const byHead = new Set(head.map(defines));
  const used = [...uses(base), ...uses(head).filter((name) => !byHead.has(name))];
  return [...new Set(used)].filter((name) => !byBase.has(name));
}

/** Accepts any content for these objects, which are all of one kind. */
function schemalessCrd(objects: readonly KubeObject[]): KubeObject {
  const [first] = objects as [KubeObject];
  const { kind } = first;
  const group = groupOf(first);
  const singular = kind.toLowerCase();
  const plural = `${singular}s`;
  // Charts often leave the namespace to `-n`, so its absence alone does not tell the scope.
  const isClusterWide =
    kind.startsWith("Cluster") && objects.every(({ metadata }) => !metadata.namespace);
  const names = new Set(objects.map(({ apiVersion }) => splitApiVersion(apiVersion).version));
  const schema = {
    openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, listKind: `${kind}List`, singular, plural },
      scope: isClusterWide ? "Cluster" : "Namespaced",
      conversion: { strategy: "None" },
      versions: [...names].map((name, index) => ({ name, served: true, storage: !index, schema })),
    },
  };
}
