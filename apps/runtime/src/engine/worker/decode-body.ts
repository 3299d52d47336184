import type { KubeObject } from "@slipway/client";
import { badRequest } from "../../conventions/api-errors.js";
import { decodeBuiltin } from "../../kinds/builtin-kind.js";
import { DecodeError } from "../../structs/decode-error.js";
import { parseObject } from "../body/body.js";
import type { Body, Encoding } from "../write/write-request.js";

export type TypedBody = Readonly<{
  body: Body;
  encoding: Encoding;
  apiVersion: string;
  kind: string;
}>;

/** Reads a body whose type is known beforehand, such as `DeleteOptions`. Rejects with a `BadRequest`. */
export async function decodeBody({
  body,
  encoding,
  apiVersion,
  kind,
}: TypedBody): Promise<KubeObject> {
  const { value } = await parseObject(body, encoding);
  try {
    return decodeBuiltin(apiVersion, kind, value).object;
  } catch (error) {
    throw error instanceof DecodeError ? badRequest(error.message) : error;
  }
}
