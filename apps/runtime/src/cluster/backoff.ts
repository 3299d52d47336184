// Temporary: importers are moving to the modules below.
export { backoffMs } from "@slipway/core";
