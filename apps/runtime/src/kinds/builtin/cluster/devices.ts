// Dynamic resource allocation. Claims are checked and stored, and no device is allocated.
import { labelValueProblems } from "@slipway/bimultimap";
import { isJsonObject } from "@slipway/core";
import type {
  DeviceClaim,
  DeviceClass,
  DeviceConfiguration,
  DeviceRequest,
  DeviceSelector,
  DeviceToleration,
  ExactDeviceRequest,
  ResourceClaimTemplate,
  ResourceV1ResourceClaim,
} from "../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../validation/field.js";
import { validateAnnotations, validateLabels } from "../../../validation/labels.js";
import { cIdentifier, dnsLabel, dnsSubdomain, qualifiedName } from "../../../validation/names.js";
import { countsSpec, drop, filling, type Group, IGNORES_METADATA, type Rules } from "../rules.js";
import { validateDriverName } from "../storage/sources.js";

const MAX_ITEMS = 32;
const MAX_ALTERNATIVES = 8;
const MAX_TEXT_BYTES = 10 * 1024;
const MAX_ATTRIBUTE_BYTES = 32;

/** The expressions of one object, with their places. They are compiled last, and only if any. */
type Expressions = [source: string, field: Field][];

async function compileAll(expressions: Expressions): Promise<void> {
  if (expressions.length === 0) return;
  const { validateDeviceExpression } = await import("./device-expression.js");
  for (const [source, field] of expressions) validateDeviceExpression(source, field);
}

function validateSelectors(list: DeviceSelector[] | undefined, field: Field, found: Expressions) {
  field.at("selectors").atMostItems(list, MAX_ITEMS);
  field.each("selectors", list, ({ cel }, item) => {
    const place = item.at("cel.expression");
    if (!cel) item.at("cel").required();
    else if (place.passes(() => place.atMostBytes(cel.expression, MAX_TEXT_BYTES)))
      found.push([cel.expression, place]);
  });
}

function validateConfiguration({ opaque }: DeviceConfiguration, field: Field): void {
  if (!opaque) field.at("opaque").required();
  field.ifSet("opaque", opaque, ({ driver, parameters }, place) => {
    validateDriverName(driver, place.at("driver"));
    const values = place.at("parameters");
    if (parameters === null) values.required();
    else if (!isJsonObject(parameters))
      values.invalid("<value omitted>", "must be a valid JSON object");
    else values.atMostBytes(JSON.stringify(parameters), MAX_TEXT_BYTES);
  });
}

function defaultDemand(demand: ExactDeviceRequest): void {
  demand.allocationMode ??= "ExactCount";
  if (demand.allocationMode === "ExactCount") demand.count ??= 1;
}

function validateToleration({ key, operator, value, effect }: DeviceToleration, field: Field) {
  field.at("key").follows(key, qualifiedName);
  field.at("operator").oneOf(operator, ["Equal", "Exists"]);
  if (operator === "Equal") field.at("value").follows(value, labelValueProblems);
  if (operator === "Exists" && value)
    field.at("value").invalid(value, "must be empty for operator `Exists`");
  field.at("effect").oneOf(effect, ["NoExecute", "NoSchedule"]);
}

function validateDemand(demand: ExactDeviceRequest, field: Field, found: Expressions): void {
  const { allocationMode: mode, count } = demand;
  field.at("deviceClassName").needs(demand.deviceClassName, dnsSubdomain);
  validateSelectors(demand.selectors, field, found);
  field.each("tolerations", demand.tolerations, validateToleration);
  field.at("allocationMode").oneOf(mode, ["All", "ExactCount"]);
  if (mode === "ExactCount") field.at("count").positive(count, "must be greater than zero");
  if (mode === "All" && count)
    field.at("count").invalid(count, "must not be specified when allocationMode is 'All'");
}

function validateRequest(request: DeviceRequest, field: Field, found: Expressions): void {
  const { exactly, firstAvailable } = request;
  const names = new Set<string>();
  field.at("name").follows(request.name, dnsLabel);
  field.at("firstAvailable").atMostItems(firstAvailable, MAX_ALTERNATIVES);
  field.each("firstAvailable", firstAvailable, (alternative, item) => {
    item.at("name").follows(alternative.name, dnsLabel);
    validateDemand(alternative, item, found);
    item.at("name").unique(alternative.name, names);
  });
  field.ifSet("exactly", exactly, (demand, place) => validateDemand(demand, place, found));
  const detail = "exactly one of `exactly` or `firstAvailable` is required";
  if (!exactly && !firstAvailable) field.required(detail);
  if (exactly && firstAvailable) field.invalid(null, `${detail}, but multiple fields are set`);
}

function validateAttribute(name: string, field: Field): void {
  const parts = name.split("/");
  if (name === "") field.required("name required");
  else if (parts.length === 1) field.invalid(name, "must include a domain");
  if (name === "" || parts.length > 2) return;
  const [id, domain] = parts.reverse();
  if (domain !== undefined) validateDriverName(domain, field);
  field.atMostBytes(id, MAX_ATTRIBUTE_BYTES);
  field.needs(id, cIdentifier, "the name must not be empty");
}

function validateClaim(claim: DeviceClaim, field: Field): Promise<void> {
  const found: Expressions = [];
  const names = new Set<string>();
  for (const list of ["requests", "constraints", "config"] as const)
    field.at(list).atMostItems(claim[list], MAX_ITEMS);
  field.each("requests", claim.requests, (request, item) => {
    validateRequest(request, item, found);
    item.at("name").unique(request.name, names);
  });
  for (const { name, firstAvailable = [] } of claim.requests ?? [])
    for (const alternative of firstAvailable) names.add(`${name}/${alternative.name}`);
  const requestName: TextRule = (name) =>
    names.has(name)
      ? name.split("/").flatMap(dnsLabel)
      : [
          "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
        ];
  const validateReferences = (references: string[] | undefined, place: Field) => {
    const seen = new Set<string>();
    place.at("requests").atMostItems(references, MAX_ITEMS);
    place.each("requests", references, (name, item) => {
      item.follows(name, requestName);
      item.unique(name, seen);
    });
  };
  field.each("constraints", claim.constraints, (constraint, item) => {
    validateReferences(constraint.requests, item);
    const isDistinct = constraint.matchAttribute === undefined && "distinctAttribute" in constraint;
    const name = isDistinct ? "distinctAttribute" : "matchAttribute";
    validateAttribute(constraint[name] ?? "", item.at(name));
  });
  field.each("config", claim.config, (configuration, item) => {
    validateReferences(configuration.requests, item);
    validateConfiguration(configuration, item);
  });
  return compileAll(found);
}

const COMMON = { returnsDeletedObject: true };

const deviceClass: Rules<DeviceClass> = {
  ...COMMON,
  ...countsSpec,
  validate({ spec }, root) {
    const found: Expressions = [];
    validateSelectors(spec.selectors, root.at("spec"), found);
    root.at("spec.config").atMostItems(spec.config, MAX_ITEMS);
    root.each("spec.config", spec.config, validateConfiguration);
    return compileAll(found);
  },
};

const claim: Rules<ResourceV1ResourceClaim> = {
  ...COMMON,
  statusIgnores: IGNORES_METADATA,
  validate({ spec }, root, old) {
    if (old) root.at("spec").immutable(spec, old.spec);
    return validateClaim(spec.devices, root.at("spec.devices"));
  },
};

const template: Rules<ResourceClaimTemplate> = {
  ...COMMON,
  validate({ spec }, root, old) {
    const { labels, annotations, ...others } = spec.metadata;
    const metadata = root.at("spec.metadata");
    if (old) root.at("spec").immutable(spec, old.spec);
    validateLabels(labels, metadata.at("labels"));
    validateAnnotations(annotations, metadata.at("annotations"));
    metadata.forbidsAll(others, Object.keys(others), "cannot be set");
    return validateClaim(spec.spec.devices, root.at("spec.spec.devices"));
  },
};

const dropCapacity = (demand: ExactDeviceRequest) => drop(demand, "capacity");

export const devices: Group = {
  defaults: {
    ExactDeviceRequest: defaultDemand,
    DeviceSubRequest: defaultDemand,
    DeviceToleration: filling({ operator: "Equal" }),
  },
  disabled: {
    DeviceClassSpec: (spec) => drop(spec, "extendedResourceName"),
    ExactDeviceRequest: dropCapacity,
    DeviceSubRequest: dropCapacity,
  },
  kinds: {
    DeviceClass: deviceClass,
    ResourceV1ResourceClaim: claim,
    ResourceClaimTemplate: template,
    ResourceSlice: { ...COMMON, ...countsSpec },
  },
};
