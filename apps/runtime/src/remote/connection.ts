// Temporary: importers are moving to the modules below.
import type { RemoteCluster } from "@slipway/client";
export type Connection = RemoteCluster & { name: string };
