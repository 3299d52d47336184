// A revision is a stored format: gzipped JSON, cut into parts that each fit in a Secret. Each Secret has
// `data.version`, now 1, and its share of the bytes in `data.part`.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { KubeObject } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { masked } from "../../conventions/secrets.js";
import { textAt } from "../objects/fields.js";
import { isForeignSecret } from "../objects/foreign-secrets.js";
import type { Item } from "../objects/member.js";
import type { ConflictPolicy } from "../report.js";

const VERSION = 1;
/** A Secret holds 1 MiB. */
const PART_BYTES = 900 * 1024;
/** The longest text that a JavaScript string can hold is about this. */
const MAX_UNPACKED_BYTES = 500 * 1024 * 1024;

type StoredManifest = Readonly<{
  /** As it was applied, with its namespace and with what `--annotate` added. */
  object: KubeObject;
  file: string;
  line: number;
  /** A Secret of another namespace. Whoever may read the revision need not be allowed to read that. */
  lacksValues?: true;
}>;

export type RevisionContent = Readonly<{
  uid: string;
  time: string;
  user: string;
  message: string;
  namespace: string;
  fieldManager: string;
  /** Absent means `fail`. */
  onConflict?: ConflictPolicy;
  manifests: readonly StoredManifest[];
}>;

export class RevisionError extends SlipwayError<"REVISION_UNUSABLE"> {
  override readonly name = "RevisionError";

  constructor(message: string) {
    super("REVISION_UNUSABLE", message);
  }
}

/** `home` is the namespace in which the revision is stored. */
export function storedManifest(
  { object, ref, manifest, isGenerated }: Item,
  home: string,
): StoredManifest {
  const place = { file: manifest.file, line: manifest.line };
  const { name: _, ...unnamed } = object.metadata;
  const written = isGenerated ? { ...object, metadata: unnamed } : object;
  return isForeignSecret(ref, home)
    ? { object: masked(written), ...place, lacksValues: true }
    : { object: written, ...place };
}

/** The `data` of each Secret. */
export async function packRevision(content: RevisionContent): Promise<Record<string, string>[]> {
  const packed = await promisify(gzip)(JSON.stringify(content));
  return Array.from({ length: Math.ceil(packed.length / PART_BYTES) }, (_, index) => ({
    version: btoa(String(VERSION)),
    part: packed.subarray(index * PART_BYTES, (index + 1) * PART_BYTES).toString("base64"),
  }));
}

/** Rejects with a `RevisionError`, whose message says what is wrong with "it". */
export async function unpackRevision(
  secrets: readonly KubeObject[],
  uid: string,
): Promise<RevisionContent> {
  const bytesAt = (secret: KubeObject, key: string) =>
    Buffer.from(textAt(secret, "data", key), "base64");
  const newest = Math.max(
    ...secrets.map((secret) => Number(bytesAt(secret, "version").toString())),
  );
  if (newest > VERSION) {
    throw new RevisionError(`it is of version ${newest}, which is newer than this Slipway`);
  }
  const packed = Buffer.concat(secrets.map((secret) => bytesAt(secret, "part")));
  // A parser's message would quote the manifests, and so perhaps a Secret.
  const content: RevisionContent | undefined = await promisify(gunzip)(packed, {
    maxOutputLength: MAX_UNPACKED_BYTES,
  })
    .then((text) => JSON.parse(text.toString()))
    .catch(() => undefined);
  if (content?.uid !== uid) throw new RevisionError("it is damaged");
  return content;
}
