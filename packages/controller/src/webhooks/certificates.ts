// When certificates are renewed. The authority keeps its key and name for good, so an API server
// with an older bundle trusts a newer certificate and the other way round. That lets replicas and
// API servers catch up in any order.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { performance } from "node:perf_hooks";
import { authorityCertificate, newKey, servingCertificate } from "./x509.js";

const DAY_MS = 86_400_000;
const SERVING_LIFE_MS = 365 * DAY_MS;
const AUTHORITY_LIFE_MS = 10 * SERVING_LIFE_MS;

/** PEM, by its key in the Secret. */
export type Certificates = Readonly<Record<"ca.crt" | "ca.key" | "tls.crt" | "tls.key", string>>;

/** Keeps what is sound and has over a third of its life left, and makes the rest anew. */
export function renewed(
  stored: Partial<Certificates>,
  hosts: readonly string[],
  now: number,
): Certificates {
  // Peers check by the real time, whatever our clock or a faked `Date` says, and theirs may be behind.
  const realNow = performance.timeOrigin + performance.now();
  const validity = (lifeMs: number) => ({
    from: Math.min(now, realNow) - DAY_MS,
    to: Math.max(now, realNow) + lifeMs,
  });
  const isYoung = (certificate: X509Certificate, lifeMs: number) =>
    Date.parse(certificate.validTo) - now > lifeMs / 3;

  const authority = parsed(stored["ca.crt"], stored["ca.key"]);
  const authorityKey = authority?.key ?? newKey();
  const authorityText =
    authority && isYoung(authority.certificate, AUTHORITY_LIFE_MS)
      ? authority.text
      : authorityCertificate(authorityKey, validity(AUTHORITY_LIFE_MS));

  const serving = parsed(stored["tls.crt"], stored["tls.key"]);
  const isSound =
    serving &&
    authority &&
    serving.certificate.verify(authority.certificate.publicKey) &&
    isYoung(serving.certificate, SERVING_LIFE_MS) &&
    hosts.every((host) => covers(serving.certificate, host));
  const key = isSound ? serving.key : newKey();
  const text = isSound
    ? serving.text
    : servingCertificate(key, authorityKey, hosts, validity(SERVING_LIFE_MS));
  return { "ca.crt": authorityText, "ca.key": authorityKey, "tls.crt": text, "tls.key": key };
}

function covers(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;
}

/** Undefined unless both can be read, and belong together. */
function parsed(text = "", key = "") {
  try {
    const certificate = new X509Certificate(text);
    return certificate.checkPrivateKey(createPrivateKey(key))
      ? { certificate, text, key }
      : undefined;
  } catch {
    return undefined;
  }
}
