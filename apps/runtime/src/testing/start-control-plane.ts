import type { ControlPlane } from "./control-plane.js";
import { controlPlaneOf } from "./control-plane-of.js";
import { type ControlPlaneOptions, checkOptions } from "./options.js";
import { openRig } from "./rig.js";

/** Starts a Kubernetes API server inside this process. Any number can run side by side. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  checkOptions(options, "startControlPlane()");
  options.signal?.throwIfAborted();
  const rig = await openRig(options);
  try {
    await rig.install();
  } catch (error) {
    await rig.close();
    throw error;
  }
  return controlPlaneOf(rig);
}
