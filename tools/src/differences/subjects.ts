import { readFileSync } from "node:fs";
import type { KubeObject } from "@slipway/client";
import { type JsonObject, type JsonValue, sleep } from "@slipway/core";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { type Open, readBytes } from "../api/client.js";
import { dig } from "../json.js";
import { repositoryPath } from "../paths.js";
import { type Answer, HUNG_UP } from "./compare.js";
import { type Schema, Schemas } from "./schemas.js";

const MAX_TRIES = 100;

/** Slipway, then Kubernetes. */
export type Both<T> = readonly [T, T];

/** A valid object, and what both servers have stored of it. */
export type Subject = Readonly<{
  object: KubeObject;
  collection: string;
  stored: Both<JsonValue>;
  schemas: Schemas;
  schema: Schema;
}>;

export async function send(
  open: Open,
  method: string,
  path: string,
  content?: JsonValue,
): Promise<Answer> {
  const headers = { "content-type": "application/json", "user-agent": "differences" };
  const response = await open({ method, path, headers, body: JSON.stringify(content) }).catch(
    (error) => {
      // Some objects make kube-apiserver panic, and it then hangs up.
      if (error.code !== "ECONNRESET") throw error;
    },
  );
  if (!response) return { code: HUNG_UP, body: { message: "it hung up" } };
  const text = (await readBytes(response)).toString();
  return { code: response.statusCode ?? 0, body: text.startsWith("{") ? JSON.parse(text) : text };
}

/** Stores each valid object on both servers. What an earlier run has stored is used as it is. */
export async function prepareSubjects(servers: Both<Open>): Promise<Subject[]> {
  const file = readFileSync(repositoryPath("tools/vectors/valid-objects.yaml"), "utf8");
  const { objects } = load(file, { schema: CORE_SCHEMA.withTags(mergeTag) }) as {
    objects: JsonObject[];
  };
  const documents = new Map<string, Schemas>();
  const subjects: Subject[] = [];
  for (const [index, given] of objects.entries()) {
    const name = `valid-${index}`;
    const { apiVersion, kind } = given as KubeObject;
    const root = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const resources = dig(await getWhenServed(servers[1], root), "resources") as {
      kind: string;
      name: string;
      namespaced: boolean;
    }[];
    const resource = resources.find((it) => it.kind === kind && !it.name.includes("/"));
    const scope = resource?.namespaced ? `/namespaces/${name}` : "";
    if (scope) await store(servers, "/api/v1/namespaces", { metadata: { name } });

    const object: KubeObject = JSON.parse(
      JSON.stringify({ metadata: { name }, ...given }).replaceAll("NAMESPACE", name),
    );
    const collection = `${root}${scope}/${resource?.name}`;
    const schemas =
      documents.get(root) ??
      new Schemas((await getWhenServed(servers[1], `/openapi/v3${root}`)) as JsonObject);
    documents.set(root, schemas);
    subjects.push({
      object,
      collection,
      stored: await store(servers, collection, object),
      schemas,
      schema: schemas.ofKind(kind),
    });
  }
  // A server's own controllers write the status of a few kinds, a moment after they are stored.
  await sleep(1000);
  return Promise.all(
    subjects.map(async (it) => ({ ...it, stored: await withSameStatus(servers, it) })),
  );
}

/** Where only one server has a controller for a kind, the other gets the status that it wrote. */
async function withSameStatus(
  servers: Both<Open>,
  { collection, object }: Subject,
): Promise<Both<JsonValue>> {
  const [ours, theirs] = (await store(servers, collection, object)) as Both<KubeObject>;
  const lead = Object.keys(ours.status ?? {}).length - Object.keys(theirs.status ?? {}).length;
  if (lead === 0) return [ours, theirs];
  const [source, target, server] =
    lead > 0 ? [ours, theirs, servers[1]] : [theirs, ours, servers[0]];
  const path = `${collection}/${object.metadata.name}`;
  const metadata = { ...target.metadata, resourceVersion: "" };
  const copy = { ...target, metadata, status: source.status } as JsonObject;
  await send(server, "PUT", `${path}/status`, copy);
  const { managedFields } = source.metadata;
  await send(server, "PUT", path, {
    ...copy,
    metadata: { ...metadata, managedFields },
  } as JsonObject);
  return store(servers, collection, object);
}

async function store(
  [ours, theirs]: Both<Open>,
  collection: string,
  object: JsonValue,
): Promise<Both<JsonValue>> {
  async function storeOn(open: Open): Promise<JsonValue> {
    const path = `${collection}/${dig(object, "metadata.name")}`;
    const found = await send(open, "GET", path);
    if (found.code === 200) return found.body;
    await getWhenServed(open, collection);
    const { code, body } = await send(open, "POST", collection, object);
    if (code !== 201) throw new Error(`${path} was refused: ${dig(body, "message")}`);
    return body;
  }
  return [await storeOn(ours), await storeOn(theirs)];
}

/** What a path has, once it is served: that of a new CRD takes a moment. */
async function getWhenServed(open: Open, path: string): Promise<JsonValue> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { code, body } = await send(open, "GET", path);
    if (code === 200) return body;
    await sleep(100);
  }
  throw new Error(`${path} is not served`);
}
