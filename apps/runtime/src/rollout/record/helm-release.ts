// Helm keeps each revision of a release as gzipped JSON in base64, in a Secret or, if it is told to, a ConfigMap.
import { gunzipSync } from "node:zlib";
import {
  type CallOptions,
  type Cluster,
  type KubeObject,
  keyOf,
  nameOf,
  type ObjectName,
  splitApiVersion,
} from "@slipway/client";
import { ConfigMap, Secret } from "@slipway/client/kinds";
import { SlipwayError } from "@slipway/core";
import { parseManifests } from "../../manifests/parse-manifests.js";
import { textAt } from "../objects/fields.js";
import type { Identity } from "../objects/member.js";
import { unlessDenied } from "../target/schema-sources.js";

const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;

type HelmRelease = Readonly<{
  /** What its manifests name. An object with no namespace is given the release's. */
  objects: readonly Identity[];
  /** The command that deletes Helm's record of it, and nothing else. */
  retirement: string;
}>;

/** Undefined if there is none, or it has been uninstalled. Rejects with `Forbidden` if Secrets may not be listed. */
export async function readHelmRelease(
  cluster: Cluster,
  { namespace, name }: ObjectName,
  calls: CallOptions,
): Promise<HelmRelease | undefined> {
  // Helm's names have at most 53 characters, and a longer one than 63 fits in no selector.
  if (name.length > 63) return undefined;
  const labelSelector = `owner=helm,name=${name}`;
  const options = { ...calls, namespace, labelSelector };
  const secrets = (await cluster.list(Secret, options)).items;
  const holders =
    secrets.length > 0
      ? secrets
      : ((await cluster.list(ConfigMap, options).catch(unlessDenied))?.items ?? []);
  const labelOf = (holder: KubeObject, key: string) => textAt(holder, "metadata", "labels", key);
  const history = holders.toSorted(
    (a, b) => Number(labelOf(a, "version")) - Number(labelOf(b, "version")),
  );
  const newest = history.at(-1);
  if (!newest || labelOf(newest, "status") === "uninstalled") return undefined;

  // An upgrade that failed may have left objects of any revision, since no later one lists them.
  const objects = history.flatMap(manifestsIn).map((object): Identity => {
    const address = {
      name: nameOf(object).name,
      namespace: object.metadata.namespace || namespace,
    };
    return { group: splitApiVersion(object.apiVersion).group, kind: object.kind, ...address };
  });
  return {
    objects,
    retirement: `kubectl delete ${newest.kind.toLowerCase()} -n ${namespace} -l ${labelSelector}`,
  };
}

function manifestsIn(holder: KubeObject): KubeObject[] {
  const title = `${holder.kind} ${keyOf(nameOf(holder))}`;
  try {
    const stored = textAt(holder, "data", "release");
    const packed = Buffer.from(holder.kind === Secret.kind ? atob(stored) : stored, "base64");
    const release = JSON.parse(
      gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString(),
    );
    return parseManifests(textAt(release, "manifest"), title).manifests.map(({ object }) => object);
  } catch {
    // A parser's message would quote the release, which holds the chart's values.
    const advice = "Delete it if it is an old revision, or take the fields alone, without --name";
    throw new SlipwayError(
      "RELEASE_UNUSABLE",
      `The ${title} does not hold a Helm release that can be read. ${advice}.`,
    );
  }
}
