import type { KubeObject } from "@slipway/client";
import { isJsonObject, type JsonObject, jsonEqual, setOwn } from "@slipway/core";
import { isSecret } from "../../conventions/secrets.js";
import { type Manifest, ManifestError } from "../../manifests/manifest.js";
import type { Journal } from "../journal.js";
import { annotationOf, annotationPath, ROLLOUT } from "../objects/annotations.js";
import { type Item, type Member, memberOf, placeOf } from "../objects/member.js";
import type { Catalog } from "../target/catalog.js";
import { type ExtraAnnotation, isAbout, withExtras } from "./annotate.js";
import { readDirectives } from "./directives.js";
import { generatedName } from "./generated-names.js";

/** From a file, or from a revision, which may not have a Secret's values. */
export type InputManifest = Manifest & Pick<Item, "lacksValues">;

export type InputOptions = Readonly<{
  /** For objects that name none. */
  namespace: string;
  annotations?: readonly ExtraAnnotation[];
}>;

export type InputContext = Readonly<{ catalog: Catalog; journal: Journal }>;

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
export async function itemsOf(
  manifests: readonly InputManifest[],
  options: InputOptions,
  { catalog, journal }: InputContext,
): Promise<Item[]> {
  await catalog.refresh();
  catalog.expect(manifests.map(({ object }) => object));

  const items: Item[] = [];
  const problems: string[] = [];
  let generated = 0;
  for (const manifest of manifests) {
    const { name, generateName = "" } = manifest.object.metadata;
    const placed = name || generatedName(generateName, placeholder(++generated));
    const member = placeOnTarget(manifest, placed, options, catalog);
    const about = (key: string, text: string) =>
      `${placeOf(member, annotationPath(key))}: ${key} ${text}`;
    const directives = await readDirectives(
      member.object,
      (key, text) => problems.push(about(key, text)),
      (key, text) => journal.warn(about(key, text)),
    );
    if (!name && !directives.hook) {
      problems.push(`${placeOf(member)}: only a hook may do without metadata.name`);
    }
    items.push({
      ...member,
      ...directives,
      manifest,
      ...(!name && { isGenerated: true }),
      ...(manifest.lacksValues && { lacksValues: true }),
    });
  }
  problems.push(...duplicatesIn(items));
  if (problems.length > 0) throw new ManifestError(problems);

  journal.conceal(items.map(({ object }) => object));
  for (const extra of options.annotations ?? []) {
    if (items.some(({ manifest, resource }) => isAbout(extra, manifest.object, resource))) continue;
    journal.warn(`--annotate ${extra.text} matches no object of the input`);
  }
  return items;
}

/** Stands for the random end of a name, so that the same input gives the same plan. */
function placeholder(count: number): string {
  return (count === 1 ? "" : String(count)).padStart(5, "x");
}

function placeOnTarget(
  manifest: Manifest,
  name: string,
  options: InputOptions,
  catalog: Catalog,
): Member {
  const { apiVersion, kind, metadata } = manifest.object;
  const resource = catalog.find(apiVersion, kind) ?? catalog.findPlanned(apiVersion, kind);
  const scope = resource ?? catalog.findInAnyVersion(manifest.object);
  const namespace = scope?.namespaced === false ? "" : metadata.namespace || options.namespace;
  const extras = (options.annotations ?? []).filter((it) => isAbout(it, manifest.object, resource));
  const named = { ...manifest.object, metadata: { ...metadata, name } };
  const object = configOf(withExtras(named, extras), namespace);
  const annotatedBy = new Map(extras.map(({ key, text }) => [key, text]));
  return { ...memberOf(object, resource), manifest, annotatedBy };
}

/** A chart may define one object several times, as hooks that are never due at the same moment. */
function duplicatesIn(items: readonly Item[]): string[] {
  const taken = new Map<string, Item>();
  return items.flatMap((item) => {
    const keys = turnsOf(item).map((turn) => `${item.id}\n${turn}`);
    const twin = keys.map((key) => taken.get(key)).find(Boolean);
    for (const key of keys) taken.set(key, item);
    return twin ? `${placeOf(item)}: ${item.title} is also at ${placeOf(twin)}` : [];
  });
}

/** When an object is applied. "" is among the ordinary objects, and a phase that never runs is its name. */
function turnsOf({ hook }: Item): string[] {
  if (!hook) return [""];
  return hook.phases.flatMap(({ name, moment, occasions }) => {
    if (!moment) return name;
    return occasions.map((occasion) => (moment === "during" ? "" : `${moment} ${occasion}`));
  });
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
