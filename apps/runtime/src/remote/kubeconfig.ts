// Temporary: importers are moving to the modules below.
import { connectAloud } from "../cli/connect.js";
import type { Connection } from "./connection.js";
export async function loadKubeconfig(choice: {
  file?: string;
  context?: string;
}): Promise<Connection> {
  const cluster = await connectAloud({ kubeconfig: choice.file, context: choice.context });
  return Object.assign(cluster, { name: cluster.context });
}
