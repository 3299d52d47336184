import { readFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { isJsonObject, type JsonObject, type JsonValue, messageOf } from "@slipway/core";
import type { Connection, ExecPlugin } from "../connection.js";
import { type Entry, invalidKubeconfig, readKubeconfigs } from "./kubeconfig-files.js";

const SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";
const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

export type KubeconfigChoice = Readonly<{
  /** Without it, the files in `KUBECONFIG`, or else `~/.kube/config`. */
  kubeconfig?: string;
  /** Without it, the current context. */
  context?: string;
}>;

export async function loadKubeconfig(choice: KubeconfigChoice): Promise<Connection> {
  const { kubeconfig } = choice;
  const isText = kubeconfig !== undefined && /\n|^\s*\{/.test(kubeconfig);
  const file = isText ? "the given kubeconfig" : kubeconfig;
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const usual = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const files = file === undefined ? usual : [file];
  const config = await readKubeconfigs(files, isText ? kubeconfig : undefined);

  const find = (section: "cluster" | "user" | "context", name: string): Entry => {
    const entry = config[section].get(name);
    if (entry) return entry;
    const known = [...config[section].keys()].join(", ") || "none";
    const problem = name === "" ? `No ${section} is chosen` : `There is no ${section} "${name}"`;
    throw invalidKubeconfig(`${problem} in ${files.join(", ")}. Its ${section}s are: ${known}.`);
  };
  const context = find("context", choice.context ?? config.currentContext);
  const cluster = find("cluster", text(context, "cluster") ?? "");
  const userName = text(context, "user");
  const ca = await bytes(cluster, "certificate-authority");
  return {
    name: context.name,
    server: serverOf(cluster),
    namespace: text(context, "namespace") ?? "default",
    tls: {
      ca,
      servername: text(cluster, "tls-server-name"),
      rejectUnauthorized: cluster.fields["insecure-skip-tls-verify"] !== true,
    },
    user: userName ? await userOf(find("user", userName), cluster, ca) : {},
  };
}

/** The connection that Kubernetes gives a Pod, or undefined outside one. */
export async function loadInCluster(
  folder = SERVICE_ACCOUNT_FOLDER,
): Promise<Connection | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const read = (name: string): Promise<Buffer> =>
    readFile(join(folder, name)).catch((error) => {
      throw invalidKubeconfig(`${messageOf(error)}. Does the Pod mount its service account?`);
    });
  return {
    name: "in-cluster",
    server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
    namespace: (await read("namespace")).toString().trim(),
    tls: { ca: await read("ca.crt") },
    user: { tokenFile: join(folder, "token") },
  };
}

function serverOf(cluster: Entry): URL {
  const subject = `${cluster.file}: the cluster "${cluster.name}"`;
  if (text(cluster, "proxy-url")) {
    throw invalidKubeconfig(`${subject} has a proxy-url. Reach it through kubectl proxy instead.`);
  }
  const address = text(cluster, "server") ?? "";
  const server = URL.parse(address.includes("://") ? address : `https://${address}`);
  if (server && /^https?:$/.test(server.protocol)) return server;
  throw invalidKubeconfig(`${subject} needs a server, such as https://127.0.0.1:6443.`);
}

async function userOf(user: Entry, cluster: Entry, ca?: Buffer): Promise<Connection["user"]> {
  const { exec, "as-groups": groups, "as-user-extra": extra } = user.fields;
  if (user.fields["auth-provider"]) {
    const subject = `${user.file}: the user "${user.name}"`;
    throw invalidKubeconfig(`${subject} has an auth-provider. Use an exec plugin instead.`);
  }
  const login = text(user, "username") && `${text(user, "username")}:${text(user, "password")}`;
  const extras = Object.entries(isJsonObject(extra) ? extra : {}).map(([key, values]) => {
    return [`Impersonate-Extra-${encodeURIComponent(key)}`, strings(values)] as const;
  });
  const headers = [
    ["Authorization", login && `Basic ${Buffer.from(login).toString("base64")}`],
    ["Impersonate-User", text(user, "as")],
    ["Impersonate-Uid", text(user, "as-uid")],
    ["Impersonate-Group", strings(groups)],
    ...extras,
  ];
  return {
    token: text(user, "token"),
    tokenFile: path(user, "tokenFile"),
    cert: await bytes(user, "client-certificate"),
    key: await bytes(user, "client-key"),
    exec: isJsonObject(exec) ? pluginOf({ ...user, fields: exec }, cluster, ca) : undefined,
    headers: Object.fromEntries(headers.filter(([, value]) => value?.length)),
  };
}

function pluginOf(exec: Entry, cluster: Entry, ca: Buffer | undefined): ExecPlugin {
  const { args, env, interactiveMode, provideClusterInfo } = exec.fields;
  const command = text(exec, "command");
  if (!command)
    throw invalidKubeconfig(`${exec.file}: the user "${exec.name}" needs exec.command.`);
  const { extensions, "certificate-authority": _file, ...details } = cluster.fields;
  const config = objects(extensions).find(({ name }) => name === EXEC_EXTENSION)?.extension;
  const clusterInfo = { ...details, "certificate-authority-data": ca?.toString("base64"), config };
  return {
    // A bare name is looked up on the PATH.
    command: /[/\\]/.test(command) ? resolve(dirname(exec.file), command) : command,
    args: strings(args),
    env: Object.fromEntries(objects(env).map(({ name, value }) => [name, String(value ?? "")])),
    apiVersion: text(exec, "apiVersion") ?? "client.authentication.k8s.io/v1",
    installHint: text(exec, "installHint"),
    mayPrompt: interactiveMode !== "Never",
    cluster: provideClusterInfo === true ? clusterInfo : undefined,
  };
}

function text({ fields }: Entry, field: string): string | undefined {
  return String(fields[field] ?? "") || undefined;
}

function strings(value: JsonValue | undefined): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

function objects(value: JsonValue | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

function path(entry: Entry, field: string): string | undefined {
  const relative = text(entry, field);
  return relative && resolve(dirname(entry.file), relative);
}

/** A field that is either inline, as `FIELD-data`, or the path of a file. */
async function bytes(entry: Entry, field: string): Promise<Buffer | undefined> {
  const inline = text(entry, `${field}-data`);
  if (inline) return Buffer.from(inline, "base64");
  const file = path(entry, field);
  if (!file) return undefined;
  return readFile(file).catch((error) => {
    throw invalidKubeconfig(`${entry.file}: cannot read its ${field}: ${messageOf(error)}`);
  });
}
