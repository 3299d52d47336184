export { checkIterable, checkOptions, describeType, invalidArgument } from "./arguments.js";
export { backoffMs } from "./backoff.js";
export { type Clock, sleep, systemClock } from "./clock.js";
export { parseDuration } from "./duration.js";
export { type ErrorsByCode, hasCode, messageOf, SlipwayError } from "./errors.js";
export {
  getOwn,
  isJsonObject,
  type JsonObject,
  type JsonValue,
  jsonEqual,
  setOwn,
} from "./json.js";
export { ManualClock } from "./manual-clock.js";
export { formatQuantity, parseQuantity, type Quantity, type QuantityFormat } from "./quantity.js";
export { unlessAborted } from "./unless-aborted.js";
