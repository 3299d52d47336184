import { apiVersionOf } from "@slipway/client";
import { notServed } from "../../conventions/api-errors.js";
import { builtinKind } from "../../kinds/builtin-kind.js";
import type { Kind } from "../../kinds/kind.js";
import { textOf } from "../body/body.js";
import type { KindRef } from "../write/write-request.js";

const MAX_CUSTOM_KINDS = 256;

/** In order of last use. */
const customKinds = new Map<string, Kind>();

/** Compiles a kind once per worker. */
export async function resolveKind(ref: KindRef): Promise<Kind> {
  if (!ref.crd) {
    const kind = builtinKind(apiVersionOf(ref), ref.kind);
    if (!kind) throw notServed();
    return kind;
  }
  const key = `${ref.crd.hash}/${ref.version}`;
  let kind = customKinds.get(key);
  if (!kind) {
    const { customKind } = await import("../../kinds/custom-kind.js");
    kind = customKind(JSON.parse(textOf(ref.crd.bytes)), ref.version);
  }
  customKinds.delete(key);
  customKinds.set(key, kind);
  const [oldest = key] = customKinds.keys();
  if (customKinds.size > MAX_CUSTOM_KINDS) customKinds.delete(oldest);
  return kind;
}
