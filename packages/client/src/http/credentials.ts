import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import type { Clock } from "@slipway/core";
import { messageOf, unlessAborted } from "@slipway/core";
import { type Connection, ConnectionError, type ExecPlugin } from "../connection.js";

export type Credential = Readonly<{
  token?: string;
  cert?: Buffer | string;
  key?: Buffer | string;
  /** Epoch milliseconds. */
  expiresAt: number;
}>;

/** The kubelet rotates a Pod's token well within this. */
const TOKEN_FILE_LIFETIME_MS = 60_000;

/** The user's current credential. However many requests want one, a plugin runs once. */
export class Credentials {
  readonly #user: Connection["user"];
  readonly #clock: Clock;
  readonly #closed: AbortSignal;
  #current: Credential | undefined;
  #loading: Promise<Credential> | undefined;

  /** `closed` ends a plugin that is still running. */
  constructor(user: Connection["user"], clock: Clock, closed: AbortSignal) {
    this.#user = user;
    this.#clock = clock;
    this.#closed = closed;
  }

  async get(signal: AbortSignal | undefined): Promise<Credential> {
    if (this.#current && this.#clock.now() < this.#current.expiresAt) return this.#current;
    this.#loading ??= this.#load().finally(() => {
      this.#loading = undefined;
    });
    // One caller giving up must not stop a plugin that others are waiting for.
    this.#current = await unlessAborted(this.#loading, signal);
    return this.#current;
  }

  /** Drops a credential that the server refused. Returns whether another can be had. */
  discard(credential: Credential): boolean {
    if (this.#current === credential) this.#current = undefined;
    return Boolean(this.#user.exec ?? this.#user.tokenFile);
  }

  async #load(): Promise<Credential> {
    const { token, tokenFile, cert, key, exec } = this.#user;
    if (tokenFile) {
      const content = await readFile(tokenFile, "utf8").catch((error) => {
        if (token) return token;
        throw new ConnectionError(
          "NO_CREDENTIALS",
          `Cannot read the token file: ${messageOf(error)}`,
        );
      });
      const expiresAt = this.#clock.now() + TOKEN_FILE_LIFETIME_MS;
      return { token: content.trim(), cert, key, expiresAt };
    }
    if (exec && !token && !cert) return runPlugin(exec, this.#closed);
    return { token, cert, key, expiresAt: Number.POSITIVE_INFINITY };
  }
}

async function runPlugin(plugin: ExecPlugin, signal: AbortSignal): Promise<Credential> {
  const { command, args, apiVersion, cluster, installHint = "" } = plugin;
  const failed = (why: string) =>
    new ConnectionError("NO_CREDENTIALS", `The kubeconfig's plugin ${command} ${why}`.trim());
  const interactive = plugin.mayPrompt && process.stdin.isTTY === true;
  const info = JSON.stringify({
    apiVersion,
    kind: "ExecCredential",
    spec: { interactive, cluster },
  });
  const child = spawn(command, args, {
    env: { ...process.env, ...plugin.env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    signal,
  });
  const [output, [exitCode]] = await Promise.all([text(child.stdout), once(child, "close")]).catch(
    (error) => {
      const isMissing = error.code === "ENOENT";
      throw failed(isMissing ? `is not installed. ${installHint}` : `failed: ${messageOf(error)}`);
    },
  );
  if (exitCode !== 0) throw failed(`exited with ${exitCode}. You may need to log in again.`);

  const status = statusIn(output);
  if (!status?.token && !status?.clientCertificateData) {
    throw failed("printed no ExecCredential with a token or a certificate.");
  }
  return {
    token: status.token,
    cert: status.clientCertificateData,
    key: status.clientKeyData,
    expiresAt: Date.parse(status.expirationTimestamp ?? "") || Number.POSITIVE_INFINITY,
  };
}

/** A parse error would quote the output, which is a secret. */
function statusIn(output: string): Partial<Record<string, string>> | undefined {
  try {
    return JSON.parse(output).status;
  } catch {
    return undefined;
  }
}
