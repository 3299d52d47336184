/** The PriorityClasses that every cluster has. */
export const SYSTEM_PRIORITIES = {
  "system-cluster-critical": 2_000_000_000,
  "system-node-critical": 2_000_001_000,
};
