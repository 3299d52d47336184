// Temporary: importers are moving to the modules below.
import { connect } from "@slipway/client";
import type { Connection } from "./connection.js";
export async function loadKubeconfig(choice: {
  file?: string;
  context?: string;
}): Promise<Connection> {
  const cluster = await connect({ kubeconfig: choice.file, context: choice.context });
  return Object.assign(cluster, { name: cluster.context });
}
