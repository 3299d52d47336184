// Temporary: importers are moving to the modules below.
import type { Connection } from "./connection.js";

function same(connection: Connection): Connection {
  return connection;
}
export const RemoteCluster = same as unknown as new (connection: Connection) => Connection;
