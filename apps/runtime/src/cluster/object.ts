// Temporary: importers are moving to the modules below.
export * from "@slipway/client";
export * from "../conventions/value-at.js";
