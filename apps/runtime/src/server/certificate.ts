import { X509Certificate } from "node:crypto";
import { issueCertificate, type KeyPair } from "@slipway/controller/x509";

export type { KeyPair };

const DAY_MS = 24 * 60 * 60 * 1000;
const VALID_DAYS = 3650;

/** It starts a day early, since a client's clock may be behind. */
function validityFrom(now: number) {
  return { from: now - DAY_MS, to: now + VALID_DAYS * DAY_MS };
}

/** A new self-signed certificate for loopback, which clients can trust as its own authority. */
export function createCertificate(now: number, name = "slipway"): KeyPair {
  return issueCertificate({
    commonName: name,
    hosts: ["localhost", "127.0.0.1"],
    isAuthority: true,
    validity: validityFrom(now),
  });
}

export function createClientCertificate(
  authority: KeyPair,
  user: string,
  groups: readonly string[],
  now: number,
): KeyPair {
  const issuerName = new X509Certificate(authority.cert).subject.replace("CN=", "");
  return issueCertificate({
    commonName: user,
    organizations: groups,
    usage: "client",
    validity: validityFrom(now),
    issuer: { commonName: issuerName, key: authority.key },
  });
}
