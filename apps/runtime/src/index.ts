export {
  type ControlPlane,
  type ControlPlaneOptions,
  type ManifestSource,
  startControlPlane,
} from "./control-plane/start-control-plane.js";
export type { Identity } from "./server/kubeconfig.js";
