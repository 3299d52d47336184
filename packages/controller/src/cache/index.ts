// The cache alone, for programs that need no controller and should not pay for loading one.
export type { Change } from "./feed.js";
export { type Cached, Informer, type InformerOptions } from "./informer.js";
