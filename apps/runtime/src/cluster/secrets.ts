// Temporary: importers are moving to the modules below.
export * from "../conventions/secrets.js";
