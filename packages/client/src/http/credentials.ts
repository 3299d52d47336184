import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { type Clock, messageOf, unlessAborted } from "@slipway/core";
import { type Connection, ConnectionError, type Pem } from "../connection.js";

export type ClientCertificate = Readonly<{ cert: string; key: string }>;

export type Credential = Readonly<{
  /** The value of the header. */
  authorization?: string;
  /** The same object for as long as its content is the same. */
  certificate?: ClientCertificate;
  /** Epoch milliseconds. */
  expiresAt: number;
}>;

/** Tokens and certificates in files are rotated, so calls read them again this often. */
const FILE_LIFETIME_MS = 1000;

/** The user's current credential. However many requests want one, a plugin runs once. */
export class Credentials {
  readonly #user: Connection["user"];
  readonly #clock: Clock;
  readonly #closed: AbortSignal;
  readonly #readsFiles: boolean;
  #current: Credential | undefined;
  #loading: Promise<Credential> | undefined;

  /** `closed` ends a plugin that is still running. */
  constructor(user: Connection["user"], clock: Clock, closed: AbortSignal) {
    this.#user = user;
    this.#clock = clock;
    this.#closed = closed;
    const pems = Object.values(user.certificate ?? {});
    this.#readsFiles = user.tokenFile !== undefined || pems.some((pem) => typeof pem !== "string");
  }

  async get(signal: AbortSignal | undefined): Promise<Credential> {
    if (this.#current && this.#clock.now() < this.#current.expiresAt) return this.#current;
    this.#loading ??= this.#renew().finally(() => {
      this.#loading = undefined;
    });
    // One caller giving up must not stop a plugin that others are waiting for.
    return unlessAborted(this.#loading, signal);
  }

  /** Ends the life of a credential that the server refused. Returns whether another can be had. */
  discard(credential: Credential): boolean {
    if (this.#current === credential) this.#current = { ...credential, expiresAt: -Infinity };
    return this.#readsFiles || this.#user.exec !== undefined;
  }

  async #renew(): Promise<Credential> {
    const { token, tokenFile, login, certificate, exec } = this.#user;
    if (exec && !(token ?? tokenFile ?? login ?? certificate)) {
      const { runPlugin } = await import("./exec-plugin.js");
      const issued = await runPlugin(exec, this.#closed);
      this.#current = { ...issued, certificate: this.#checked(issued.certificate) };
      return this.#current;
    }
    const expiresAt = this.#readsFiles ? this.#clock.now() + FILE_LIFETIME_MS : Infinity;
    try {
      const authorization = await authorizationOf(this.#user);
      const pair = certificate && {
        cert: await read(certificate.cert),
        key: await read(certificate.key),
      };
      this.#current = { authorization, certificate: this.#checked(pair), expiresAt };
    } catch (error) {
      // A rotation may be half done: a file missing or empty, or a new certificate with the old key.
      if (!this.#current) throw error;
      this.#current = { ...this.#current, expiresAt };
    }
    return this.#current;
  }

  #checked(pair: ClientCertificate | undefined): ClientCertificate | undefined {
    const known = this.#current?.certificate;
    if (!pair || (pair.cert === known?.cert && pair.key === known.key)) return pair && known;
    try {
      createSecureContext(pair);
      return pair;
    } catch (error) {
      throw noCredentials(`The client certificate and key cannot be used: ${messageOf(error)}`);
    }
  }
}

async function authorizationOf({ token, tokenFile, login }: Connection["user"]) {
  if (tokenFile) {
    const rotating = await read({ file: tokenFile }).catch((error) => {
      if (token) return token;
      throw error;
    });
    return `Bearer ${rotating.trim()}`;
  }
  if (token) return `Bearer ${token.trim()}`;
  return login && `Basic ${Buffer.from(login).toString("base64")}`;
}

async function read(source: Pem): Promise<string> {
  if (typeof source === "string") return source;
  const content = await readFile(source.file, "utf8").catch((error) => {
    throw noCredentials(`Cannot read the credentials: ${messageOf(error)}`);
  });
  if (content.trim() === "") throw noCredentials(`${source.file} is empty.`);
  return content;
}

function noCredentials(message: string): ConnectionError {
  return new ConnectionError("NO_CREDENTIALS", message);
}
