import type { Input, Kind } from "./kind.js";
import type { ObjectHead } from "./object.js";

/** The values that are known today. A newer cluster may have more, so any text is allowed. */
export type Enum<Known extends string> = Known | (string & Record<never, never>);

/** A built-in kind that has a `spec` or a `status` is always read with them, if only as `{}`. */
export type BuiltinKind<T extends ObjectHead> = Kind<
  T & Required<Pick<T, keyof T & ("spec" | "status")>>,
  Input<T>
>;
