import { SlipwayError } from "@slipway/core";
import { authenticated } from "../auth/users.js";
import { realClock } from "../conventions/real-time.js";
import type { Access } from "../engine/hooks.js";
import { createClientCertificate, type KeyPair } from "./certificate.js";

/** Someone to act as. They may do only what roles grant to their name and groups. */
export interface Identity {
  readonly user: string;
  /** `system:authenticated` is always added. */
  readonly groups?: readonly string[];
  /** How they prove it. Default: `token`. */
  readonly credential?: "token" | "certificate";
}

/** `authority` signs the certificates of clients. */
type Issuer = Readonly<{ url: string; serverCert: string; authority: KeyPair; access: Access }>;

const base64 = (text: string): string => Buffer.from(text).toString("base64");

export function kubeconfigFor(
  { user: username, groups = [], credential }: Identity,
  { url, serverCert, authority, access }: Issuer,
): string {
  const isName = (name: unknown): boolean => typeof name === "string" && name !== "";
  if (!isName(username) || !Array.isArray(groups) || !groups.every(isName)) {
    const message =
      'kubeconfigFor needs a name, and any groups as a list: { user: "ann", groups: ["ops"] }.';
    throw new SlipwayError("BAD_USAGE", message);
  }
  if (credential !== "certificate") {
    const token = access.tokenFor(authenticated({ username, groups: [...groups] }));
    return kubeconfigText(url, serverCert, { token });
  }
  const { cert, key } = createClientCertificate(authority, username, groups, realClock.now());
  const user = { "client-certificate-data": base64(cert), "client-key-data": base64(key) };
  return kubeconfigText(url, serverCert, user);
}

export function kubeconfigText(
  url: string,
  authority: string,
  user: Record<string, string>,
): string {
  const credentials = Object.entries(user).map(([name, value]) => `      ${name}: "${value}"`);
  return `apiVersion: v1
kind: Config
current-context: slipway
clusters:
  - name: slipway
    cluster:
      server: ${url}
      certificate-authority-data: ${base64(authority)}
users:
  - name: slipway
    user:
${credentials.join("\n")}
contexts:
  - name: slipway
    context:
      cluster: slipway
      user: slipway
      namespace: default
`;
}
