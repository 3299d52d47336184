import { readFile } from "node:fs/promises";
import { messageOf } from "@slipway/core";
import {
  type Connection,
  type ExecPlugin,
  type Impersonation,
  invalidKubeconfig,
  type Pem,
} from "../connection.js";
import { parseProxy } from "../http/proxy.js";
import { type EntryType, type Kubeconfig, readKubeconfig } from "./files.js";
import type { Section } from "./section.js";

const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

export async function loadKubeconfig(
  given: string | undefined,
  contextName: string | undefined,
): Promise<Connection> {
  const config = await readKubeconfig(given);
  const name = contextName ?? config.currentContext;
  const context = find(config, "context", name);
  const cluster = find(config, "cluster", context.text("cluster") ?? "");
  const userName = context.text("user");
  const user = userName === undefined ? undefined : find(config, "user", userName);
  const tls = await tlsOf(cluster);
  return {
    name,
    server: serverOf(cluster),
    namespace: context.text("namespace") ?? "default",
    proxy: proxyOf(cluster),
    tls,
    user: user ? await userOf(user, cluster, tls.ca) : {},
    impersonate: user && impersonationOf(user),
  };
}

function find({ source, entries }: Kubeconfig, type: EntryType, name: string): Section {
  const entry = entries[type].get(name);
  if (entry) return entry;
  const known = [...entries[type].keys()].sort().join(", ") || "none";
  const problem = name === "" ? `No ${type} is chosen` : `There is no ${type} "${name}"`;
  throw invalidKubeconfig(`${problem} in ${source}. Its ${type}s are: ${known}.`);
}

function serverOf(cluster: Section): URL {
  const address = cluster.text("server") ?? "";
  const server = URL.parse(address.includes("://") ? address : `https://${address}`);
  if (server && /^https?:$/.test(server.protocol)) return server;
  throw cluster.invalid("needs a server, such as https://127.0.0.1:6443.");
}

function proxyOf(cluster: Section): URL | undefined {
  const address = cluster.text("proxy-url");
  if (address === undefined) return undefined;
  const proxy = parseProxy(address);
  if (proxy) return proxy;
  throw cluster.invalid("needs its proxy-url to begin with http://, https:// or socks5://.");
}

async function tlsOf(cluster: Section): Promise<Connection["tls"]> {
  const isInsecure = cluster.flag("insecure-skip-tls-verify");
  const ca = await readPem(cluster, "certificate-authority");
  if (ca && isInsecure) {
    throw cluster.invalid(
      "has both a certificate-authority and insecure-skip-tls-verify. Remove one.",
    );
  }
  return { ca: ca?.text, serverName: cluster.text("tls-server-name"), isInsecure };
}

async function userOf(user: Section, cluster: Section, ca?: string): Promise<Connection["user"]> {
  if (user.section("auth-provider")) {
    throw user.invalid("has an auth-provider. Use an exec plugin instead.");
  }
  const token = user.text("token");
  const [name = "", password = ""] = [user.text("username"), user.text("password")];
  const login = name || password ? `${name}:${password}` : undefined;
  if (token && login) throw user.invalid("has both a token and a username. Remove one.");

  const cert = await readPem(user, "client-certificate");
  const key = cert && (await readPem(user, "client-key"));
  if (cert && !key) throw user.invalid("has a client-certificate, but no client-key.");
  const exec = user.section("exec");
  return {
    token,
    tokenFile: user.path("tokenFile"),
    login,
    certificate: cert && key && { cert: cert.source, key: key.source },
    exec: exec && pluginOf(exec, cluster, ca),
  };
}

function impersonationOf(user: Section): Impersonation | undefined {
  const name = user.text("as");
  const uid = user.text("as-uid");
  const groups = user.texts("as-groups");
  const listed = user.section("as-user-extra");
  const extra = Object.keys(listed?.fields ?? {}).map((key) => [key, listed?.texts(key)]);
  if (name) return { user: name, uid, groups, extra: Object.fromEntries(extra) };
  if (!uid && groups.length === 0 && extra.length === 0) return undefined;
  throw user.invalid("has as-uid, as-groups or as-user-extra, but no user to act as. Add `as`.");
}

function pluginOf(exec: Section, cluster: Section, ca: string | undefined): ExecPlugin {
  const command = exec.text("command");
  if (!command) throw exec.invalid("needs exec.command.");
  const env = exec.sections("env").map((it) => [it.text("name"), it.text("value") ?? ""]);
  return {
    // A bare name is looked up on the PATH.
    command: (/[/\\]/.test(command) && exec.path("command")) || command,
    args: exec.texts("args"),
    env: Object.fromEntries(env),
    apiVersion: exec.text("apiVersion") ?? "client.authentication.k8s.io/v1",
    installHint: exec.text("installHint"),
    mayPrompt: exec.text("interactiveMode") !== "Never",
    cluster: exec.flag("provideClusterInfo") ? clusterInfoOf(cluster, ca) : undefined,
  };
}

function clusterInfoOf(cluster: Section, ca: string | undefined): object {
  const { extensions: _list, "certificate-authority": _file, ...details } = cluster.fields;
  const own = cluster.sections("extensions").find((it) => it.text("name") === EXEC_EXTENSION);
  const authority = ca && Buffer.from(ca).toString("base64");
  return { ...details, "certificate-authority-data": authority, config: own?.fields.extension };
}

/** A field that is either inline, as `FIELD-data`, or the path of a file. */
async function readPem(section: Section, field: string) {
  const inline = section.text(`${field}-data`);
  const file = section.path(field);
  if (inline && file) throw section.invalid(`has both ${field} and ${field}-data. Remove one.`);
  const read = (path: string) =>
    readFile(path, "utf8").catch((error) => {
      throw section.invalid(`has a ${field} that cannot be read: ${messageOf(error)}`);
    });
  const text = file ? await read(file) : inline && Buffer.from(inline, "base64").toString();
  if (text === undefined) return undefined;
  const source: Pem = file ? { file } : text;
  if (text.includes("-----BEGIN ")) return { text, source };
  throw section.invalid(`needs its ${field} to be PEM${file ? "" : ", in base64"}.`);
}
