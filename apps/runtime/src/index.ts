export type { Course } from "./controllers/nodes/options.js";
export type { Identity } from "./server/kubeconfig.js";
export type { ControlPlaneOptions, ManifestSource } from "./testing/options.js";
export type { Fault, InjectedFault, RequestMatch } from "./testing/requests/faults.js";
export type { LoggedRequest } from "./testing/requests/traffic.js";
export type { SettleOptions } from "./testing/settler.js";
export { type ControlPlane, startControlPlane } from "./testing/start-control-plane.js";
