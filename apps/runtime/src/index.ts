export {
  type ControlPlane,
  type ControlPlaneOptions,
  type Identity,
  type ManifestSource,
  startControlPlane,
} from "./control-plane/start-control-plane.js";
export type { Course } from "./controllers/nodes/options.js";
