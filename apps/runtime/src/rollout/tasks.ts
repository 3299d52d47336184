// What rollouts run in the pool. Objects travel as JSON text, which is cheaper to send.
export { check } from "./merge/check.js";
export { compare } from "./merge/compare.js";
export { forecast } from "./merge/forecast.js";
