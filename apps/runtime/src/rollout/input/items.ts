import { isJsonObject, type JsonObject, jsonEqual, setOwn } from "@slipway/core";
import { messageOf } from "../../cluster/api-error.js";
import { type KubeObject, splitApiVersion } from "../../cluster/object.js";
import { isSecret } from "../../cluster/secrets.js";
import type { ReadinessRule } from "../../kinds/readiness/readiness.js";
import { READY } from "../../kinds/readiness/verdict.js";
import { type Manifest, ManifestError } from "../../manifests/manifest.js";
import { annotationOf, annotationPath, ROLLOUT, readinessKeys } from "../objects/annotations.js";
import { type Item, type Member, memberOf, placeOf } from "../objects/member.js";
import type { Run } from "../run.js";

/** An export has these. In an apply they would be refused, or taken for preconditions. */
const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "selfLink",
  "managedFields",
] as const;

/** Gives each manifest its place on the target. Rejects with a `ManifestError`. */
export async function itemsOf(manifests: readonly Manifest[], run: Run): Promise<Item[]> {
  const { catalog, options } = run;
  await catalog.refresh();
  catalog.expect(manifests.map(({ object }) => object));

  const items = new Map<string, Item>();
  const problems: string[] = [];
  for (const manifest of manifests) {
    const { apiVersion, kind, metadata } = manifest.object;
    const resource = catalog.find(apiVersion, kind) ?? catalog.findPlanned(apiVersion, kind);
    const scope = resource ?? catalog.findPreferred(splitApiVersion(apiVersion).group, kind);
    const usual = metadata.namespace || options.namespace || "default";
    const object = configOf(manifest.object, scope?.namespaced === false ? "" : usual);
    const member = { ...memberOf(object, resource), manifest };
    const twin = items.get(member.id);
    if (twin) problems.push(`${placeOf(member)}: ${member.title} is also at ${placeOf(twin)}`);
    items.set(member.id, { ...member, readiness: await readinessRule(member, problems) });
  }
  if (problems.length > 0) throw new ManifestError(problems);
  return [...items.values()];
}

function configOf(written: KubeObject, namespace: string): KubeObject {
  const metadata = { ...written.metadata };
  for (const name of SERVER_METADATA) delete metadata[name];
  if (namespace === "") delete metadata.namespace;
  else metadata.namespace = namespace;
  // Only `--name` says which rollout an object belongs to.
  if (annotationOf(written, ROLLOUT) !== "") {
    const { [ROLLOUT]: _, ...others } = metadata.annotations ?? {};
    metadata.annotations = others;
  }
  const config = { ...written, metadata };
  return isSecret(config) ? withoutStringData(config) : withoutPlaceholderRules(config);
}

/** A controller fills in an aggregated role, so its usual `rules: []` would conflict ever after. */
function withoutPlaceholderRules(object: KubeObject): KubeObject {
  const isRole =
    object.apiVersion === "rbac.authorization.k8s.io/v1" && object.kind === "ClusterRole";
  if (!isRole || !object.aggregationRule) return object;
  const { rules = null, ...rest } = object;
  return rules === null || jsonEqual(rules, []) ? rest : object;
}

/** A server stores `stringData` under `data`, where nobody would own it, and so never remove it. */
function withoutStringData(secret: KubeObject): KubeObject {
  const { stringData, ...rest } = secret;
  const given = rest.data ?? {};
  if (!isJsonObject(stringData) || !isJsonObject(given)) return secret;
  const data: JsonObject = { ...given };
  for (const [key, text] of Object.entries(stringData)) {
    // Left as it is, it is refused at its own line.
    if (text !== null && typeof text !== "string") return secret;
    setOwn(data, key, Buffer.from(text ?? "").toString("base64"));
  }
  return Object.keys(data).length === 0 ? rest : { ...rest, data };
}

async function readinessRule(member: Member, problems: string[]) {
  const keys = readinessKeys(member.object);
  if (keys.length === 0) return undefined;
  const { expressionRule } = await import("../../kinds/readiness/expression.js");
  const rules: ReadinessRule[] = [];
  for (const key of keys) {
    try {
      rules.push(expressionRule(annotationOf(member.object, key)));
    } catch (error) {
      const place = placeOf(member, annotationPath(key));
      problems.push(`${place}: ${key} must be a CEL expression over self: ${messageOf(error)}`);
    }
  }
  const all: ReadinessRule = (object, context) =>
    rules.map((rule) => rule(object, context)).find(({ state }) => state !== "ready") ?? READY;
  return all;
}
