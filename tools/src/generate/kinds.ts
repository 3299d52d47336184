// Writes what the runtime knows of the built-in kinds. Needs Go, and a real API server:
//   tools/kube-up node tools/dist/generate/kinds.js

import { declareTypes, readStructs, structTable } from "./kinds-structs.js";
import { fetchFromServer, fetchOpenApi } from "./openapi.js";
import { writeGenerated } from "./write-generated.js";

type ListedResource = {
  name: string;
  singularName: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
  shortNames?: string[];
  categories?: string[];
};

type Group = { versions: { groupVersion: string }[] };
type Document = { components: { schemas: Record<string, object> } };

const FOLDERS = {
  resources: "kinds",
  structs: "structs",
  types: "structs",
  "openapi-schemas": "openapi",
};

type Output = keyof typeof FOLDERS;

function write(name: Output, source: string): void {
  writeGenerated(`apps/runtime/src/${FOLDERS[name]}/generated/${name}.ts`, "kinds.ts", source);
}

/** JSON in a string costs nothing until it is parsed. One entry a line keeps diffs readable. */
function writeJson(name: Output, entries: Record<string, unknown>): void {
  const lines = Object.entries(entries).map((entry) => entry.map((part) => JSON.stringify(part)));
  const json = `{\n${lines.map((line) => line.join(":")).join(",\n")}\n}`;
  write(name, `export const json: string = \`${json.replace(/[\\`]|\$(?=\{)/g, "\\$&")}\`;`);
}

function listResources(apiVersion: string): ListedResource[] {
  const path = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return fetchFromServer<{ resources: ListedResource[] }>(path).resources;
}

/** A schema may have a property named `description`, so only strings are dropped. */
function withoutDescriptions(schema: object): object {
  const isProse = (key: string, value: unknown) =>
    key === "description" && typeof value === "string";
  return JSON.parse(
    JSON.stringify(schema, (key, value) => (isProse(key, value) ? undefined : value)),
  );
}

const { groups } = fetchFromServer<{ groups: Group[] }>("/apis");
const apiVersions = [
  "v1",
  ...groups.flatMap(({ versions }) => versions.map((v) => v.groupVersion)),
];
const resources: Record<string, object> = {};
const kinds = [
  "autoscaling/v1 Scale",
  "v1 DeleteOptions",
  "policy/v1 Eviction",
  "authentication.k8s.io/v1 TokenRequest",
];
for (const apiVersion of apiVersions) {
  const listed = listResources(apiVersion);
  const has = (name: string) => listed.some((resource) => resource.name === name);
  for (const { name, singularName, kind, namespaced, verbs, shortNames, categories } of listed) {
    if (name.includes("/")) continue;
    kinds.push(`${apiVersion} ${kind}`);
    if (!verbs.includes("watch")) continue;
    resources[`${apiVersion} ${kind}`] = {
      plural: name,
      singular: singularName,
      namespaced,
      verbs,
      shortNames: shortNames ?? [],
      categories: categories ?? [],
      hasStatus: has(`${name}/status`),
      hasScale: has(`${name}/scale`),
    };
  }
}
writeJson("resources", resources);

const { roots, structs } = readStructs(kinds);
writeJson("structs", { ...roots, ...structTable(structs) });
write("types", declareTypes(structs));

const schemas = [...fetchOpenApi<Document>().values()]
  .flatMap((document) => Object.entries(document.components.schemas))
  .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
  .map(([name, schema]) => [name, withoutDescriptions(schema)]);
writeJson("openapi-schemas", Object.fromEntries(schemas));
