// Temporary: importers are moving to the modules below.
export { parseDuration } from "@slipway/core";
