export type { Course } from "./controllers/nodes/options.js";
export type { Identity } from "./server/kubeconfig.js";
export type { ControlPlane, SettleOptions } from "./testing/control-plane.js";
export type { ControlPlaneOptions, ManifestSource } from "./testing/options.js";
export type { Fault, InjectedFault, RequestMatch } from "./testing/requests/faults.js";
export type { LoggedRequest } from "./testing/requests/traffic.js";
export { startControlPlane } from "./testing/start-control-plane.js";
