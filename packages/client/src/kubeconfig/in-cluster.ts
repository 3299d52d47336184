import { readFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { messageOf } from "@slipway/core";
import { type Connection, invalidKubeconfig } from "../connection.js";

const SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The connection that Kubernetes gives a Pod, or undefined outside one. */
export async function loadInCluster(
  folder = SERVICE_ACCOUNT_FOLDER,
): Promise<Connection | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const read = (name: string): Promise<string> =>
    readFile(join(folder, name), "utf8").catch((error) => {
      throw invalidKubeconfig(`${messageOf(error)}. Does the Pod mount its service account?`);
    });
  return {
    name: "in-cluster",
    server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
    namespace: (await read("namespace")).trim(),
    tls: { ca: await read("ca.crt") },
    user: { tokenFile: join(folder, "token") },
  };
}
