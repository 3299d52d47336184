// Temporary: importers are moving to the modules below.
export {
  ApiError,
  type Failure,
  hasReason,
  type StatusCause,
  type StatusDetails,
} from "@slipway/client";
export { messageOf } from "@slipway/core";
export * from "../conventions/api-errors.js";
