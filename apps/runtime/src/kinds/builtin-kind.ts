import { formatSelector } from "@slipway/bimultimap";
import { apiVersionOf, type KubeObject, type StatusCause } from "@slipway/client";
import { type JsonObject, jsonEqual } from "@slipway/core";
import { builtinSchemas } from "@slipway/smd-merge/kubernetes/builtin";
import { builtinTable } from "../columns/builtin.js";
import { valueAt } from "../conventions/value-at.js";
import { decodeStruct, zeroOf } from "../structs/decode.js";
import { DecodeError } from "../structs/decode-error.js";
import type { LabelSelector } from "../structs/generated/types.js";
import { type Struct, structOfKind } from "../structs/struct.js";
import { Field } from "../validation/field.js";
import { readSelector } from "../validation/labels.js";
import { builtinFinalizer, validateMetadata } from "../validation/metadata.js";
import { dnsSubdomain, pathSegment } from "../validation/names.js";
import { defaulterOf, rulesOf, trimmerOf } from "./builtin/groups.js";
import { assign, type Rules, type Typed } from "./builtin/rules.js";
import { subresourceRules } from "./builtin/subresources.js";
import { builtinResources } from "./catalog.js";
import type { Change, Decoded, Kind, ScaleRules, ServedResource, WriteContext } from "./kind.js";
import { patchRulesOf } from "./patch-rules.js";
import { textsAt } from "./selectable-fields.js";

const kinds = new Map<string, Kind>();

export function builtinKind(apiVersion: string, kind: string): Kind | undefined {
  const id = `${apiVersion} ${kind}`;
  const known = kinds.get(id);
  if (known) return known;
  const resource = builtinResources.find(
    (resource) => resource.kind === kind && apiVersionOf(resource) === apiVersion,
  );
  const struct = resource && structOfKind(apiVersion, kind);
  if (struct) kinds.set(id, compileKind(resource, struct));
  return kinds.get(id);
}

/** Decodes a body that is not stored, such as a `Scale`, `DeleteOptions` or a review. */
export function decodeBuiltin(apiVersion: string, kind: string, input: JsonObject): Decoded {
  const struct = structOfKind(apiVersion, kind);
  if (!struct) throw new DecodeError(`no kind "${kind}" is registered for version "${apiVersion}"`);
  const { value, ...findings } = decodeStruct(struct, input);
  value.kind = kind;
  value.apiVersion = apiVersion;
  return { object: value as KubeObject, ...findings };
}

function compileKind(resource: ServedResource, struct: Struct): Kind {
  const apiVersion = apiVersionOf(resource);
  const { kind, hasStatus } = resource;
  const rules = rulesOf(struct);
  const defaulter = defaulterOf(struct);
  const trimmer = trimmerOf(struct);
  const statusIgnores = rules.statusIgnores ?? [["spec"]];
  const toStored = (object: KubeObject) => (rules.toStored?.(object) ?? object) as KubeObject;
  const empty = () => ({ kind, apiVersion, ...(zeroOf(struct) as JsonObject) }) as KubeObject;
  const blank = empty();
  defaulter?.(blank);
  const initialStatus = JSON.stringify(blank.status);

  return {
    resource,
    isCustom: false,
    schemas: builtinSchemas,
    patchRules: patchRulesOf(struct),
    table: builtinTable(kind, toStored),
    scale: resource.hasScale ? scaleRules(resource) : undefined,
    createsOnReplace: rules.createsOnReplace ?? false,
    replacesUnconditionally: !rules.replaceNeedsVersion,
    returnsDeletedObject: rules.returnsDeletedObject ?? false,
    orphansByDefault: rules.orphansByDefault ?? false,
    empty,
    decode: (input) => decodeBuiltin(apiVersion, kind, input),
    applyDefaults: (object) => defaulter?.(object),
    resetFields(subresource) {
      const special = subresourceRules(kind, subresource);
      if (special) return { exclude: special.unowned };
      if (subresource) return { exclude: statusIgnores };
      if (rules.unowned) return { exclude: rules.unowned };
      return hasStatus && !rules.keepsGivenStatus ? { exclude: [["status"]] } : {};
    },
    prepare(change, context) {
      const { object, old, subresource } = change;
      trimmer?.(object);
      const special = subresourceRules(kind, subresource);
      if (special && old) {
        special.prepare(object, old, context);
        for (const path of special.ignores) restore(object, old, path);
        countGeneration(rules, change);
        return;
      }
      if (subresource && old) {
        for (const path of statusIgnores) restore(object, old, path);
        rules.prepareStatus?.(object, old, context);
        return;
      }
      const resetsStatus =
        hasStatus && !rules.keepsGivenStatus && (old || !rules.createsWithStatus);
      if (resetsStatus) object.status = old?.status ?? JSON.parse(initialStatus);
      rules.prepare?.(object, old, context);
      countGeneration(rules, change);
    },
    validate: (change, context) => validate(rules, change, context),
    gracePeriod: rules.gracePeriod,
    claims: (object) => rules.claims?.(object) ?? [],
    selectableFields: (object) => ({
      ...textsAt(resource.selectableFields, object),
      ...rules.selectable?.(object),
    }),
    toStored,
    fromStored: (stored) => (rules.fromStored?.(stored) ?? stored) as KubeObject,
  };
}

const USER_METADATA = ["labels", "annotations", "finalizers", "ownerReferences"];

/** Puts back the old value at a path of one or two steps. */
function restore(object: JsonObject, old: JsonObject, [name = "", inner]: string[]): void {
  if (name !== "metadata" && inner === undefined) {
    assign(object, name, old[name] as JsonObject);
    return;
  }
  const [target, source] = [object[name], old[name]] as [JsonObject, JsonObject];
  for (const key of inner ? [inner] : USER_METADATA) assign(target, key, source[key] as JsonObject);
}

function countGeneration(rules: Rules<Typed>, { object, old, hadEmptyField }: Change): void {
  if (!rules.generation) return;
  const isRespelled = hadEmptyField && rules.countsEmptyAsChange;
  if (!old) object.metadata.generation = 1;
  else if (isRespelled || !jsonEqual(rules.generation(object), rules.generation(old))) {
    object.metadata.generation = (old.metadata.generation ?? 0) + 1;
  }
}

function validate(
  rules: Rules<Typed>,
  { object, old, subresource }: Change,
  context: WriteContext,
): StatusCause[] | Promise<StatusCause[]> {
  const root = new Field();
  const metadata = root.at("metadata");
  const nameRule = old && rules.updatesSkipName ? pathSegment : (rules.name ?? dnsSubdomain);
  validateMetadata(object.metadata, old?.metadata, nameRule, metadata);
  if (!rules.allowsBareFinalizers) {
    metadata.each("finalizers", object.metadata.finalizers, (name, field) =>
      field.follows(name, builtinFinalizer),
    );
  }
  const special = subresourceRules(object.kind, subresource);
  if (special && old) {
    return Promise.resolve(special.validate(object, root, old)).then(() => root.causes);
  }
  if (subresource && old) {
    rules.validateStatus?.(object, root, old);
    return root.causes;
  }
  const pending = rules.validate?.(object, root, old, context);
  return pending ? pending.then(() => root.causes) : root.causes;
}

function scaleRules({ kind }: ServedResource): ScaleRules {
  return {
    specReplicas: ["spec", "replicas"],
    statusReplicas: ["status", "replicas"],
    selector(object) {
      const given = valueAt(object, "spec", "selector");
      const structured = kind === "ReplicationController" ? { matchLabels: given } : given;
      const selector = readSelector(structured as LabelSelector);
      return selector && formatSelector(selector);
    },
  };
}
