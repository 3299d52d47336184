// Temporary: importers are moving to the modules below.
export * from "../pool/in-parallel.js";
