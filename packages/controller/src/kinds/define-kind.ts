import type {
  Condition,
  Fields,
  Kind,
  KubeObject,
  ObjectHead,
  ObjectMeta,
  Resource,
} from "@slipway/client";
import { DefinitionError } from "../errors.js";
import {
  callable,
  dnsLabel,
  flag,
  integer,
  listOf,
  mapOf,
  matching,
  oneOf,
  shape,
  text,
} from "../options.js";
import { ADMISSION_CHECKS, type AdmissionHooks, admissionFor } from "../webhooks/admission.js";
import { converter, type Steps } from "./conversion.js";
import { crdFor, crdVersion, type VersionOptions } from "./crd.js";
import type { Definition } from "./definition.js";
import { ownHooks } from "./own-hooks.js";
import {
  type InputOf,
  type OutputOf,
  type StandardSchema,
  standardSchema,
} from "./standard-schema.js";

type Scope = "Namespaced" | "Cluster";

type NoFields = StandardSchema<Record<never, never>>;

/** An object of a defined kind, as it is read. */
export type CustomObject<Spec, Status> = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: Spec;
  status?: Partial<Status> & { observedGeneration?: number; conditions?: Condition[] };
};

/** An object of a defined kind, as it may be written: what has a default can be left out. */
type CustomInput<Spec, Status> = Readonly<
  {
    apiVersion?: string;
    kind?: string;
    metadata: Fields<ObjectMeta>;
    status?: Fields<CustomObject<Spec, Status>["status"]>;
  } & (Record<never, never> extends Spec ? { spec?: Spec } : { spec: Spec })
>;

type ObjectFor<Spec extends StandardSchema, Status extends StandardSchema> = CustomObject<
  OutputOf<Spec>,
  OutputOf<Status>
>;

type KindFor<Spec extends StandardSchema, Status extends StandardSchema> = Kind<
  ObjectFor<Spec, Status>,
  CustomInput<InputOf<Spec>, InputOf<Status>>
>;

/** What a conversion gives. Without a `status`, the object's own is carried over. */
type Converted<Spec, Status> = Readonly<{
  spec: Spec;
  status?: Fields<Status> | undefined;
  /** Merged into the object's, to keep what the other version has no field for. */
  annotations?: Readonly<Record<string, string | undefined>> | undefined;
}>;

type Conversion<From, Spec, Status> = (
  object: From,
) => Converted<Spec, Status> | Promise<Converted<Spec, Status>>;

export interface OlderVersion<
  Old extends StandardSchema,
  Spec extends StandardSchema,
  Status extends StandardSchema,
> extends VersionOptions<Old> {
  /** To the current version. */
  readonly up: NoInfer<
    Conversion<ObjectFor<Old, AnyStatus<Status>>, InputOf<Spec>, InputOf<Status>>
  >;
  /** From the current version. */
  readonly down: NoInfer<
    Conversion<ObjectFor<Spec, Status>, InputOf<Old>, Record<string, unknown>>
  >;
}

/** An older version has the current status unless it says otherwise. */
type AnyStatus<Status extends StandardSchema> = StandardSchema<
  OutputOf<Status> & Record<string, unknown>
>;

export interface KindOptions<
  Spec extends StandardSchema,
  Status extends StandardSchema,
  Older extends Record<string, StandardSchema>,
  Where extends Scope = Scope,
> extends VersionOptions<Spec, Status>,
    AdmissionHooks<NoInfer<ObjectFor<Spec, Status>>> {
  /** A domain of yours, such as `example.com`. */
  readonly group: string;
  /** The version that is stored, and that controllers see. */
  readonly version: string;
  readonly kind: string;
  /** Default: the kind in lower case, made plural by the rules of English. */
  readonly plural?: string;
  /** Default: `Namespaced`. */
  readonly scope?: Where;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  /** Older versions that are still served, by name. A webhook converts them. */
  readonly versions?: { readonly [Name in keyof Older]: OlderVersion<Older[Name], Spec, Status> };
  /** Somebody else installs this kind and owns its status, so this only describes it. */
  readonly external?: boolean;
}

export type DefinedKind<
  T extends ObjectHead = KubeObject,
  Written = unknown,
  Versions = unknown,
> = Kind<T, Written> &
  Readonly<{
    /** Its CustomResourceDefinition. That of `manifestsFor` also has the conversion webhook. */
    crd: KubeObject;
    /** Its older versions, as kinds for a client. */
    versions: Versions;
  }>;

const fieldPath = matching("a path such as .spec.replicas", /^\./);
const versionName = matching(
  "a version such as v1 or v1beta2",
  /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/,
);

const VERSION_CHECKS = {
  status: standardSchema,
  columns: listOf(
    shape(
      { name: text, jsonPath: fieldPath },
      {
        type: oneOf("string", "integer", "number", "boolean", "date"),
        description: text,
        priority: integer(0),
      },
    ),
  ),
  scale: shape({ spec: fieldPath, status: fieldPath }, { selector: fieldPath }),
  rules: listOf(shape({ rule: text }, { message: text, messageExpression: text, path: fieldPath })),
  deprecated: text,
};

const checkOptions = shape(
  {
    group: matching(
      "a domain such as example.com",
      /^(?!-)[-a-z0-9]+(?<!-)(\.(?!-)[-a-z0-9]+(?<!-))+$/,
    ),
    version: versionName,
    kind: matching("a name in CamelCase", /^[A-Z][A-Za-z0-9]{0,58}$/),
    spec: standardSchema,
  },
  {
    ...VERSION_CHECKS,
    ...ADMISSION_CHECKS,
    plural: dnsLabel,
    scope: oneOf("Namespaced", "Cluster"),
    shortNames: listOf(dnsLabel),
    categories: listOf(dnsLabel),
    versions: mapOf(shape({ spec: standardSchema, up: callable, down: callable }, VERSION_CHECKS)),
    external: flag,
  },
);

/** A custom kind: a value that carries its types, its CRD and its webhooks. */
export function defineKind<
  Spec extends StandardSchema,
  Status extends StandardSchema = NoFields,
  Older extends Record<string, StandardSchema> = Record<never, never>,
  Where extends Scope = "Namespaced",
>(
  options: KindOptions<Spec, Status, Older, Where>,
): DefinedKind<
  ObjectFor<Spec, Status> &
    (Where extends "Namespaced" ? { metadata: { namespace: string } } : unknown),
  CustomInput<InputOf<Spec>, InputOf<Status>>,
  { readonly [Name in keyof Older]: KindFor<Older[Name], AnyStatus<Status>> }
> {
  const path = `defineKind(${options?.kind ?? ""})`;
  checkOptions(options, path);
  const { group, version, kind, plural = pluralOf(kind), scope, external } = options;
  const resource: Resource = { group, version, kind, plural, namespaced: scope !== "Cluster" };
  const older = Object.entries((options.versions ?? {}) as Record<string, VersionOptions & Steps>);

  const current = crdVersion(version, options, path);
  const served = older.map(([name, described]) => {
    const place = `${path}.versions.${name}`;
    versionName(name, place);
    if (name === version) throw new DefinitionError(place, "this is the current version.");
    const { up, down } = described;
    return { name, up, down, ...crdVersion(name, { status: options.status, ...described }, place) };
  });
  const crd = crdFor(
    resource,
    options,
    [current, ...served].map((it) => it.version),
  );
  const definition: Definition = {
    kind: resource,
    crd,
    statusSchema: current.schema.properties?.status,
    convert: older.length > 0 ? converter({ name: version, ...current }, served) : undefined,
    admission: admissionFor(
      resource,
      ownHooks(options as AdmissionHooks<KubeObject>, options.spec),
      kind.toLowerCase(),
    ),
  };
  if (external && definition.admission) {
    throw new DefinitionError(`${path}.external`, "use admission() for another's kind.");
  }
  const versions = Object.fromEntries(
    older.map(([name]) => [name, { ...resource, version: name }]),
  );
  const defined = { ...resource, crd, versions, ...(!external && { "~definition": definition }) };
  return Object.freeze(defined) as never;
}

function pluralOf(kind: string): string {
  const singular = kind.toLowerCase();
  if (/(s|x|z|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
