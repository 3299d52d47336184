// Certificate libraries take longer to import than a controller takes to start, and our few
// profiles need only a little DER.
import {
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  sign,
  X509Certificate,
} from "node:crypto";
import { isIPv4, isIPv6 } from "node:net";

/** In PEM. */
export type KeyPair = Readonly<{ cert: string; key: string }>;

export type CertificateOptions = Readonly<{
  commonName: string;
  /** Kubernetes takes these for a client's groups. */
  organizations?: readonly string[];
  /** The DNS names and IP addresses that it is for. */
  hosts?: readonly string[];
  isAuthority?: boolean;
  /** Limits it to one use. By default it has no limit. */
  usage?: "server" | "client" | "signing";
  /** In epoch milliseconds. */
  validity: Readonly<{ from: number; to: number }>;
  /** An ECDSA private key in PEM. By default a new one is made. */
  key?: string | undefined;
  /** An authority whose subject is only this common name. By default the certificate signs itself. */
  issuer?: Readonly<{ commonName: string; key: string }>;
}>;

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  let prefix = [length];
  if (length > 0xff) prefix = [0x82, length >> 8, length & 0xff];
  else if (length > 0x7f) prefix = [0x81, length];
  return Buffer.concat([Buffer.from([tag, ...prefix]), content]);
}

const hex = (digits: string): Buffer => Buffer.from(digits, "hex");
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const objectId = (digits: string): Buffer => der(0x06, hex(digits));
const TRUE = der(0x01, hex("ff"));
const ECDSA_WITH_SHA256 = sequence(objectId("2a8648ce3d040302"));

function extension(id: string, value: Buffer, { isCritical = false } = {}): Buffer {
  return sequence(objectId(id), ...(isCritical ? [TRUE] : []), der(0x04, value));
}

function distinguishedName(commonName: string, organizations: readonly string[] = []): Buffer {
  const part = (id: string, text: string) =>
    der(0x31, sequence(objectId(id), der(0x0c, Buffer.from(text))));
  return sequence(...organizations.map((it) => part("55040a", it)), part("550403", commonName));
}

const IS_AUTHORITY = extension("551d13", sequence(TRUE), { isCritical: true });
const USAGES = {
  signing: extension("551d0f", der(0x03, hex("0204")), { isCritical: true }),
  server: extension("551d25", sequence(objectId("2b06010505070301"))),
  client: extension("551d25", sequence(objectId("2b06010505070302"))),
};

/** RFC 5280 has two-digit years until 2049, and four from then on. */
function time(epochMs: number): Buffer {
  const digits = `${new Date(epochMs).toISOString().replace(/\D/g, "").slice(0, 14)}Z`;
  return digits < "2050" ? der(0x17, Buffer.from(digits.slice(2))) : der(0x18, Buffer.from(digits));
}

/** `host` is as `URL` gives it, so an IPv6 address has only hexadecimal groups. */
function alternativeName(host: string): Buffer {
  if (isIPv4(host)) return der(0x87, Buffer.from(host.split(".").map(Number)));
  if (!isIPv6(host)) return der(0x82, Buffer.from(host));
  const [head = "", tail = ""] = host
    .split("::")
    .map((half) => half.replace(/:?(\w+)/g, (_, group) => group.padStart(4, "0")));
  return der(0x87, hex(head + tail.padStart(32 - head.length, "0")));
}

function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

/** An X.509 certificate that is signed with ECDSA, and its key. */
export function issueCertificate(options: CertificateOptions): KeyPair {
  const { commonName, organizations, hosts = [], isAuthority, usage, validity, issuer } = options;
  const { key = newKey() } = options;
  const subject = distinguishedName(commonName, organizations);
  const extensions = [
    ...(isAuthority ? [IS_AUTHORITY] : []),
    ...(usage ? [USAGES[usage]] : []),
    ...(hosts.length > 0 ? [extension("551d11", sequence(...hosts.map(alternativeName)))] : []),
  ];
  const version3 = der(0xa0, der(0x02, hex("02")));
  // The leading byte keeps the serial number positive and its encoding minimal.
  const serial = der(0x02, hex("01"), randomBytes(15));
  const content = sequence(
    version3,
    serial,
    ECDSA_WITH_SHA256,
    issuer ? distinguishedName(issuer.commonName) : subject,
    sequence(time(validity.from), time(validity.to)),
    subject,
    createPublicKey(key).export({ type: "spki", format: "der" }),
    ...(extensions.length > 0 ? [der(0xa3, sequence(...extensions))] : []),
  );
  const signature = der(0x03, hex("00"), sign("sha256", content, issuer?.key ?? key));
  const cert = new X509Certificate(sequence(content, ECDSA_WITH_SHA256, signature)).toString();
  return { cert, key };
}
