import { RE2JS } from "re2js";
import { memoize } from "../conventions/memoize.js";

/** RE2 is Go's dialect, and takes linear time on any input. Throws if the pattern is invalid. */
export const compilePattern = memoize(1024, (source) => RE2JS.compile(source));
