/** Follows the name of an embedded control plane, so that nobody takes its Pods for real ones. */
export function simulationNotice(mode: Readonly<{ simulate: boolean; nodes?: number }>): string {
  if (mode.nodes !== undefined) return ". Its Nodes are simulated: nothing really runs.";
  return mode.simulate ? ". Workloads are simulated: nothing really runs." : "";
}
