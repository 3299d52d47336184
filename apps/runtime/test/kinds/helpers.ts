import { DEFAULT_SETTINGS } from "../../dist/conventions/api-settings.js";
import { builtinKind } from "../../src/kinds/builtin-kind.js";
import { customKind } from "../../src/kinds/custom-kind.js";

/** Takes an object through the steps of a write. `faults` reads "field: message". */
export async function write(kind, input, { old = undefined, taken = [] as string[] } = {}) {
  const warnings: string[] = [];
  const context = {
    now: 0,
    random: () => 0,
    settings: DEFAULT_SETTINGS,
    isTaken: (claim) => taken.includes(claim),
    warn: (text) => warnings.push(text),
  };
  const { object } = kind.decode(input);
  kind.applyDefaults(object);
  kind.prepare({ object, old }, context);
  const causes = await kind.validate({ object, old }, context);
  return { object, warnings, faults: causes.map(({ field, message }) => `${field}: ${message}`) };
}

export function definition(spec) {
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { plural: "widgets", kind: "Widget" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

export function define(spec) {
  return write(
    builtinKind("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    definition(spec),
  );
}

export function widgetKind(spec) {
  return customKind(definition(spec), "v1");
}

export function widget(spec) {
  return { metadata: { name: "a" }, spec };
}
