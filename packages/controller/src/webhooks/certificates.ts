// When certificates are renewed. The authority keeps its key and name for good, so an API server
// with an older bundle trusts a newer certificate and the other way round. That lets replicas and
// API servers catch up in any order.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { performance } from "node:perf_hooks";
import { issueCertificate } from "./x509.js";

const AUTHORITY_NAME = "slipway webhook authority";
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

  const oldAuthority = parsed(stored["ca.crt"], stored["ca.key"]);
  const authority =
    oldAuthority && isYoung(oldAuthority.certificate, AUTHORITY_LIFE_MS)
      ? oldAuthority
      : issueCertificate({
          commonName: AUTHORITY_NAME,
          isAuthority: true,
          usage: "signing",
          validity: validity(AUTHORITY_LIFE_MS),
          key: oldAuthority?.key,
        });

  const oldServing = parsed(stored["tls.crt"], stored["tls.key"]);
  const isSound =
    oldServing &&
    oldAuthority &&
    oldServing.certificate.verify(oldAuthority.certificate.publicKey) &&
    isYoung(oldServing.certificate, SERVING_LIFE_MS) &&
    hosts.every((host) => covers(oldServing.certificate, host));
  const serving = isSound
    ? oldServing
    : issueCertificate({
        commonName: "slipway webhook",
        hosts,
        usage: "server",
        validity: validity(SERVING_LIFE_MS),
        issuer: { commonName: AUTHORITY_NAME, key: authority.key },
      });
  return {
    "ca.crt": authority.cert,
    "ca.key": authority.key,
    "tls.crt": serving.cert,
    "tls.key": serving.key,
  };
}

function covers(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;
}

/** Undefined unless both can be read, and belong together. */
function parsed(cert = "", key = "") {
  try {
    const certificate = new X509Certificate(cert);
    const belongTogether = certificate.checkPrivateKey(createPrivateKey(key));
    return belongTogether ? { certificate, cert, key } : undefined;
  } catch {
    return undefined;
  }
}
