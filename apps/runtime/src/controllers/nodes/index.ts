import type { Controller } from "@slipway/controller";
import type { PodsOption } from "./options.js";

export function nodeControllers(_options: Readonly<{ pods?: PodsOption }>): Controller[] {
  return [];
}
