// The flags that say who the server is, who its clients are, and what they may do.
import { createPrivateKey, type KeyObject } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@slipway/core";
import type { AccessOptions } from "../../auth/access-control.js";
import { authenticated } from "../../auth/users.js";
import type { User } from "../../conventions/request-info.js";
import { createCertificate, type KeyPair } from "../../server/certificate.js";
import type { ApiServerFlag, ApiServerFlags } from "./flag-tables.js";
import { refuseFlag } from "./flags.js";

/** What `parse` makes of the file that a flag names. Undefined without the flag. */
export function readFlagFile<Result>(
  flags: ApiServerFlags,
  flag: ApiServerFlag,
  parse: (text: string) => Result,
): Result | undefined {
  const path = flags.text(flag);
  try {
    return path === undefined ? undefined : parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw refuseFlag(flag, `cannot use ${path}: ${messageOf(error)}`);
  }
}

/** As kube-apiserver does, it makes a certificate if the folder has none. */
export function servingPairOf(flags: ApiServerFlags): KeyPair {
  const cert = readFlagFile(flags, "tls-cert-file", String);
  const key = readFlagFile(flags, "tls-private-key-file", String);
  if (cert && key) return { cert, key };
  if (cert || key) throw refuseFlag("tls-cert-file", "give it with --tls-private-key-file.");
  const folder = flags.text("cert-dir");
  if (!folder) throw refuseFlag("cert-dir", "give it, or --tls-cert-file.");
  const certFile = join(folder, "apiserver.crt");
  const keyFile = join(folder, "apiserver.key");
  if (!existsSync(certFile) && !existsSync(keyFile)) {
    const made = createCertificate(Date.now());
    mkdirSync(folder, { recursive: true });
    writeFileSync(keyFile, made.key, { mode: 0o600 });
    writeFileSync(certFile, made.cert);
  }
  return { cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}

export function accessOf(flags: ApiServerFlags): AccessOptions {
  const modes = flags.list("authorization-mode") ?? ["AlwaysAllow"];
  const other = modes.find((mode) => mode !== "RBAC" && mode !== "AlwaysAllow");
  if (other) {
    const why = `Slipway cannot honour ${other}, only RBAC and AlwaysAllow.`;
    throw refuseFlag("authorization-mode", why);
  }
  const allowsAll = modes.includes("AlwaysAllow");
  return {
    allowsAll,
    // Kubernetes does not let strangers do everything either.
    allowsAnonymous: (flags.boolean("anonymous-auth") ?? true) && !allowsAll,
    staticTokens: readFlagFile(flags, "token-auth-file", parseTokens),
    issuers: flags.list("service-account-issuer"),
    audiences: flags.list("api-audiences"),
    signingKey: readFlagFile(flags, "service-account-signing-key-file", parseSigningKey),
  };
}

function parseSigningKey(pem: string): KeyObject {
  const key = createPrivateKey(pem);
  const isP256 = key.asymmetricKeyDetails?.namedCurve === "prime256v1";
  if (key.asymmetricKeyType === "rsa" || isP256) return key;
  throw new Error("Slipway signs only with RSA, or ECDSA on P-256.");
}

/** Each line is `token,user,uid`, and then perhaps `"group,group"`. */
function parseTokens(csv: string): Map<string, User> {
  const users = new Map<string, User>();
  for (const [index, line] of csv.split(/\r?\n/).entries()) {
    if (line === "") continue;
    const cells = [...`,${line}`.matchAll(/,(?:"([^"]*)"|([^,]*))/g)];
    const [token, username = "", uid, groups] = cells.map(([, quoted, bare]) => quoted ?? bare);
    if (uid === undefined) throw new Error(`line ${index + 1} needs a token, a user and a uid.`);
    if (token) users.set(token, authenticated({ username, uid, groups: groups?.split(",") ?? [] }));
  }
  return users;
}
