export * from "./generated/kinds.js";
