// Writes the kinds of @slipway/client. Needs a real API server, and a build made after kinds.js:
//   tools/kube-up node tools/dist/generate/client-kinds.js
import { apiVersionOf, connect, type Resource } from "@slipway/client";
import { nullableFields } from "./client-nulls.js";
import { nameTypes, type Schema, typeOf } from "./client-types.js";
import { fetchOpenApi } from "./openapi.js";
import { writeGenerated } from "./write-generated.js";

const IMPORTS = `import type { JsonValue } from "@slipway/core";
import type { BuiltinKind, Enum } from "../builtin.js";
import type { ObjectMeta } from "../object.js";`;

type Document = { components: { schemas: Record<string, Schema> } };

const schemas = new Map(
  [...fetchOpenApi<Document>().values()].flatMap((it) => Object.entries(it.components.schemas)),
);

function schemaIdOf({ group, version, kind }: Resource): string {
  for (const [id, schema] of schemas) {
    const [first] = schema["x-kubernetes-group-version-kind"] ?? [];
    if (first?.group === group && first.version === version && first.kind === kind) return id;
  }
  throw new Error(`The server publishes no schema for ${kind}.`);
}

const { resources } = await (await connect({ kubeconfig: process.env.KUBECONFIG })).discover();

function addressOf({ group, version, kind, plural, namespaced, parent }: Resource): Resource {
  return { group, version, kind, plural, namespaced, parent: parent && addressOf(parent) };
}

function subresource(path: string, group: string, kind: string): Resource {
  const [parentName, plural = ""] = path.split("/");
  const parent = resources.find((it) => it.group === "" && it.plural === parentName);
  return { group, version: "v1", kind, plural, namespaced: true, parent };
}

/** Any kind may be scaled, so this one has a type and no value: `scaleOf` makes those. */
const SCALE = subresource("/scale", "autoscaling", "Scale");
const SUBRESOURCES = [
  subresource("pods/eviction", "policy", "Eviction"),
  subresource("serviceaccounts/token", "authentication.k8s.io", "TokenRequest"),
  SCALE,
];

const kinds = new Map([...resources, ...SUBRESOURCES].map((it) => [schemaIdOf(it), it]));
const nullable = nullableFields(kinds, schemas);
const names = nameTypes([...kinds.keys()], schemas);

function declare(id: string, name: string): string {
  const { properties = {}, required = [] } = schemas.get(id) ?? {};
  const resource = kinds.get(id);
  const head: Record<string, string> = resource
    ? {
        apiVersion: `"${apiVersionOf(resource)}"`,
        kind: `"${resource.kind}"`,
        metadata: "ObjectMeta",
      }
    : {};
  const members = Object.entries(properties).map(([field, schema]) => {
    const key = /^[\w$]+$/.test(field) ? field : JSON.stringify(field);
    const mark = required.includes(field) || head[field] ? "" : "?";
    const orNull = nullable.has(`${id}.${field}`) ? " | null" : "";
    return `${key}${mark}: ${head[field] ?? typeOf(schema, names)}${orNull}`;
  });
  const type = `export type ${name} = { ${members.join("; ")} };`;
  if (!resource || resource === SCALE) return type;
  const value = JSON.stringify(addressOf(resource));
  return `${type}\nexport const ${name}: BuiltinKind<${name}> = ${value};`;
}

const source = [IMPORTS, ...[...names].map(([id, name]) => declare(id, name))].join("\n");
writeGenerated("packages/client/src/generated/kinds.ts", "client-kinds.ts", source);
