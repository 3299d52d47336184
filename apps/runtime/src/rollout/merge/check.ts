import type { KubeObject } from "@slipway/client";
import { ValidationError } from "@slipway/smd-merge";
import { isSecret } from "../../conventions/secrets.js";
import type { FieldPath } from "../../manifests/manifest.js";
import { printPath } from "../../structs/decode.js";
import { DecodeError } from "../../structs/decode-error.js";
import { modelOf, type SchemaSource } from "./model.js";

export type Fault = Readonly<{ path: FieldPath; message: string }>;

/** The unknown fields and wrong types in a configuration. No message quotes a Secret's value. */
export function check(input: Readonly<{ config: string; schema?: SchemaSource }>): Fault[] {
  const config: KubeObject = JSON.parse(input.config);
  const model = modelOf(config, input.schema);
  const fault = (path: FieldPath, text: string) => ({
    path,
    message: `${printPath([...path])} ${text}`,
  });
  const malformed = (why: string) => (isSecret(config) ? "is malformed" : `is malformed: ${why}`);
  try {
    model?.schemas.typeOf(config.apiVersion, config.kind)?.validate(config);
    model?.kind?.decode(config);
    return [];
  } catch (error) {
    if (error instanceof DecodeError) return [fault(error.path, malformed(error.message))];
    if (!(error instanceof ValidationError)) throw error;
    return error.problems.map(({ elements, reason, expected, message }) => {
      if (reason === "undeclared") return fault(elements, "is an unknown field");
      if (reason !== "type" || !expected) return fault(elements, malformed(message));
      const advice = expected === "string" ? ". Put the value in quotes" : "";
      return fault(elements, `has the wrong type: expected ${expected}${advice}`);
    });
  }
}
