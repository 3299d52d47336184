// Temporary: importers are moving to the modules below.
export { unlessAborted } from "@slipway/core";
