// Writes the kinds of @slipway/client. Needs a real API server:
//   tools/kube-up node tools/dist/generate/client-kinds.js
import { writeFileSync } from "node:fs";
import { apiVersionOf, connect, type Resource } from "@slipway/client";
import { repositoryPath } from "../paths.js";
import { nameTypes, type Schema, typeOf } from "./client-types.js";
import { fetchOpenApi } from "./openapi.js";

const HEADER = `// Generated from Kubernetes 1.34 by tools/src/generate/client-kinds.ts. Do not edit.
import type { JsonValue } from "@slipway/core";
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
const kinds = new Map(resources.map((resource) => [schemaIdOf(resource), resource]));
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
    return `${key}${mark}: ${head[field] ?? typeOf(schema, names)}`;
  });
  const type = `export type ${name} = { ${members.join("; ")} };`;
  if (!resource) return type;
  const { group, version, kind, plural, namespaced } = resource;
  const value = JSON.stringify({ group, version, kind, plural, namespaced });
  return `${type}\nexport const ${name}: BuiltinKind<${name}> = ${value};`;
}

const source = [HEADER, ...[...names].map(([id, name]) => declare(id, name))].join("\n");
writeFileSync(repositoryPath("packages/client/src/generated/kinds.ts"), `${source}\n`);
