export { checkRecovery, type RecoveryOptions } from "./recovery/check-recovery.js";
