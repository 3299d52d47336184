import { execFileSync } from "node:child_process";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";

export type ApiRequest = Readonly<{
  method?: string;
  path: string;
  headers?: Readonly<Record<string, string>>;
  body?: string | Buffer;
  signal?: AbortSignal;
}>;

/** Starts one request, and resolves to the reply as a stream. */
export type Open = (request: ApiRequest) => Promise<IncomingMessage>;

type View = {
  clusters: [{ cluster: { server: string; "certificate-authority-data"?: string } }];
  users?: [{ user: { token?: string } }];
};

const LOOPBACK_NAMES: Record<string, string> = { localhost: "127.0.0.1", "[::1]": "::1" };

/** A bare client for the server that a kubeconfig names. It refuses any that is not on loopback. */
export function connect(kubeconfig = process.env.KUBECONFIG): Open {
  if (!kubeconfig) throw new Error("KUBECONFIG is not set");
  const view = ["config", "view", "--raw", "--flatten", "--minify", "-o", "json"];
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const config: View = JSON.parse(execFileSync("kubectl", view, { env }).toString());
  const { server, "certificate-authority-data": authority } = config.clusters[0].cluster;
  const token = config.users?.[0].user.token;
  const url = new URL(server);
  const host = LOOPBACK_NAMES[url.hostname] ?? url.hostname;
  if (!/^(127(\.\d+){3}|::1)$/.test(host)) throw new Error(`refusing ${server}: not on loopback`);

  const client = url.protocol === "https:" ? https : http;
  const ca = authority && Buffer.from(authority, "base64");
  const agent = new client.Agent({ keepAlive: true, ca });
  const common = {
    host: url.host,
    accept: "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return ({ method = "GET", path, headers, body, signal }) =>
    new Promise((resolve, reject) => {
      const options = { host, port: url.port, method, path, agent, signal };
      const request = client.request({ ...options, headers: { ...common, ...headers } }, resolve);
      request.on("error", reject).end(body);
    });
}

/** Cheaper than `stream/consumers`, which matters to a client that shares the server's cores. */
export function readBytes(response: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk) => chunks.push(chunk));
    response.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

/** Sends a body as JSON, or as an apply if the method is PATCH. Throws on any other status code. */
export async function expectReply(
  open: Open,
  codes: readonly number[],
  request: ApiRequest,
): Promise<string> {
  const type = request.method === "PATCH" ? "application/apply-patch+yaml" : "application/json";
  const response = await open({
    ...request,
    ...(request.body && { headers: { "content-type": type } }),
  });
  const text = (await readBytes(response)).toString("latin1");
  if (codes.includes(response.statusCode ?? 0)) return text;
  throw new Error(`${request.path} gave ${response.statusCode}: ${text.slice(0, 200)}`);
}
