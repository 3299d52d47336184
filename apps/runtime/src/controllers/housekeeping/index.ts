import type { Controller } from "@slipway/controller";
import { namespaceDefaultsController } from "./access/namespace-defaults.js";
import { roleAggregationController } from "./access/role-aggregation.js";
import { type TokenOptions, tokenSecretController } from "./access/token-secrets.js";

export function housekeepingControllers(options: TokenOptions): Controller[] {
  return [
    namespaceDefaultsController(options.rootCa),
    tokenSecretController(options),
    roleAggregationController(),
  ];
}
