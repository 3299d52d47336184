export const ORPHAN_FINALIZER = "orphan";
export const FOREGROUND_FINALIZER = "foregroundDeletion";
export const CRD_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";
/** Kept in a namespace's `spec`, not in its metadata. */
export const NAMESPACE_FINALIZER = "kubernetes";

/** Whether a finalizer says what becomes of the dependents when their owner is deleted. */
export function isPropagationFinalizer(name: string): boolean {
  return name === ORPHAN_FINALIZER || name === FOREGROUND_FINALIZER;
}
