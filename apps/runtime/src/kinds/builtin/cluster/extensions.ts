// The two ways of adding an API. No aggregated server is ever called.
import { timestamp } from "@slipway/client";
import type {
  APIService,
  CustomResourceDefinition,
  CustomResourceDefinitionSpec,
} from "../../../structs/generated/types.js";
import { dns1035Label, dnsSubdomain, pathSegment } from "../../../validation/names.js";
import { countsSpec, filling, type Group, IGNORES_METADATA, type Rules } from "../rules.js";

const COMMON = {
  replaceNeedsVersion: true,
  allowsBareFinalizers: true,
  statusIgnores: IGNORES_METADATA,
};

function defaultDefinition({ spec, status }: CustomResourceDefinition): void {
  const { names } = spec;
  if (names.kind) {
    names.singular ??= names.kind.toLowerCase();
    names.listKind ??= `${names.kind}List`;
  }
  spec.conversion ??= { strategy: "None" };
  const stored = storageVersionOf(spec);
  if (stored !== undefined && !status.storedVersions?.length) status.storedVersions = [stored];
}

function storageVersionOf({ versions }: CustomResourceDefinitionSpec): string | undefined {
  return versions?.find(({ storage }) => storage)?.name;
}

const definition: Rules<CustomResourceDefinition> = {
  ...COMMON,
  ...countsSpec,
  prepare(crd) {
    const stored = storageVersionOf(crd.spec);
    const before = crd.status.storedVersions ?? [];
    if (stored === undefined || before.includes(stored)) return;
    crd.status = { ...crd.status, storedVersions: [...before, stored] };
  },
  async validate(crd, root, old) {
    const { validateDefinition } = await import("../../custom/definition/definition.js");
    await validateDefinition(crd, old, root);
  },
};

const apiService: Rules<APIService> = {
  ...COMMON,
  name: pathSegment,
  prepare(object, old, { now }) {
    if (old || object.spec.service) return;
    const message = "Local APIServices are always available";
    const lastTransitionTime = timestamp(now);
    object.status = {
      conditions: [
        { type: "Available", status: "True", lastTransitionTime, reason: "Local", message },
      ],
    };
  },
  validate({ metadata, spec }, root) {
    const field = root.at("spec");
    const { group = "", version = "", groupPriorityMinimum, versionPriority, service } = spec;
    const name = `${version}.${group}`;
    const nameRule = `must be \`spec.version+"."+spec.group\`: "${name}"`;
    if (metadata.name !== name) root.at("metadata.name").invalid(metadata.name, nameRule);
    if (group) field.at("group").follows(group, dnsSubdomain);
    else if (version !== "v1")
      field.at("group").required("only v1 may have an empty group and it better be legacy kube");
    field.at("version").follows(version, dns1035Label);
    if (groupPriorityMinimum <= 0 || groupPriorityMinimum > 20_000) {
      field
        .at("groupPriorityMinimum")
        .invalid(groupPriorityMinimum, "must be positive and less than 20000");
    }
    if (versionPriority <= 0 || versionPriority > 1000) {
      field.at("versionPriority").invalid(versionPriority, "must be positive and less than 1000");
    }
    if (metadata.generateName && metadata.generateName !== name)
      root.at("metadata.generateName").invalid(metadata.generateName, nameRule);
    if (!service) {
      for (const key of ["caBundle", "insecureSkipTLSVerify"] as const) {
        if (spec[key]) field.at(key).invalid(spec[key], `local APIServices may not have ${key}`);
      }
      return;
    }
    field.at("service.port").between(service.port, 1, 65535);
    field.at("service.namespace").present(service.namespace);
    field.at("service.name").present(service.name);
    if (spec.insecureSkipTLSVerify && spec.caBundle) {
      field.at("insecureSkipTLSVerify").invalid(true, "may not be true if caBundle is present");
    }
  },
};

export const extensions: Group = {
  defaults: {
    CustomResourceDefinition: defaultDefinition,
    ApiextensionsV1ServiceReference: filling({ port: 443 }),
    ApiregistrationV1ServiceReference: filling({ port: 443 }),
  },
  kinds: { CustomResourceDefinition: definition, APIService: apiService },
};
