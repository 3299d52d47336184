// A ReplicaSet or a ControllerRevision is named after its owner and a hash of its Pod template.
import { createHash } from "node:crypto";
import type { PodTemplateSpec } from "@slipway/client/kinds";
import { canonicalJson } from "../../conventions/canonical-json.js";
import type { Live } from "../shared/actions.js";

/** What Kubernetes writes for each decimal digit of a hash, so that none spells a word. */
const DIGITS = "456789bcdf";
/** A name has at most 253 characters, of which the hyphen and the hash take up to 11. */
const MAX_PREFIX = 242;

export type Templated = Live &
  Readonly<{ spec: { template: PodTemplateSpec }; status: { collisionCount?: number } }>;

export type HashedName = Readonly<{ name: string; hash: string; collisionCount: number }>;

/** A free name for the owner's present template. Each one that is taken counts as a collision. */
export function hashedName(owner: Templated, isTaken: (name: string) => boolean): HashedName {
  const template = canonicalJson(owner.spec.template);
  for (let collisionCount = owner.status.collisionCount ?? 0; ; collisionCount++) {
    const digest = createHash("sha256").update(`${template}${collisionCount}`).digest();
    const hash = Array.from(String(digest.readUInt32BE()), (digit) => DIGITS[+digit]).join("");
    const name = `${owner.metadata.name.slice(0, MAX_PREFIX)}-${hash}`;
    if (!isTaken(name)) return { name, hash, collisionCount };
  }
}

export function withLabels(
  template: PodTemplateSpec,
  labels: Readonly<Record<string, string>>,
): PodTemplateSpec {
  const { metadata } = template;
  return { ...template, metadata: { ...metadata, labels: { ...metadata?.labels, ...labels } } };
}
