import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";

// Libraries for this take longer to import than the whole control plane takes to start,
// and two fixed forms of certificate need only a little DER.

const DAY_MS = 24 * 60 * 60 * 1000;
const VALID_DAYS = 3650;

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
const extension = (id: string, value: Buffer): Buffer => sequence(objectId(id), der(0x04, value));

function utcTime(epochMs: number): Buffer {
  const digits = new Date(epochMs).toISOString().replace(/\D/g, "").slice(2, 14);
  return der(0x17, Buffer.from(`${digits}Z`));
}

const ECDSA_WITH_SHA256 = sequence(objectId("2a8648ce3d040302"));
const namePart = (id: string, text: string): Buffer =>
  der(0x31, sequence(objectId(id), der(0x0c, Buffer.from(text))));
const commonName = (text: string): Buffer => namePart("550403", text);
const organisation = (text: string): Buffer => namePart("55040a", text);
const FOR_CLIENTS = extension("551d25", sequence(objectId("2b06010505070302")));
const IS_AUTHORITY = extension("551d13", sequence(der(0x01, hex("ff"))));
const LOOPBACK_NAMES = extension(
  "551d11",
  sequence(der(0x82, Buffer.from("localhost")), der(0x87, hex("7f000001"))),
);

/** Both in PEM. */
export type KeyPair = Readonly<{ cert: string; key: string }>;

/** A new self-signed certificate for loopback, which clients can trust as its own authority. */
export function createCertificate(now: number, name = "slipway"): KeyPair {
  return issue(sequence(commonName(name)), [IS_AUTHORITY, LOOPBACK_NAMES], now);
}

export function createClientCertificate(
  authority: KeyPair,
  user: string,
  groups: readonly string[],
  now: number,
): KeyPair {
  const subject = sequence(...groups.map(organisation), commonName(user));
  return issue(subject, [FOR_CLIENTS], now, authority);
}

/** Without an authority, the certificate signs itself. */
function issue(subject: Buffer, extensions: Buffer[], now: number, authority?: KeyPair): KeyPair {
  const issuerName = authority && new X509Certificate(authority.cert).subject.replace("CN=", "");
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const version3 = der(0xa0, der(0x02, hex("02")));
  // The leading byte keeps the serial number positive and its encoding minimal.
  const serial = der(0x02, hex("01"), randomBytes(15));
  const content = sequence(
    version3,
    serial,
    ECDSA_WITH_SHA256,
    issuerName ? sequence(commonName(issuerName)) : subject,
    sequence(utcTime(now - DAY_MS), utcTime(now + VALID_DAYS * DAY_MS)),
    subject,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(...extensions)),
  );
  const signature = der(0x03, hex("00"), sign("sha256", content, authority?.key ?? privateKey));
  return {
    cert: new X509Certificate(sequence(content, ECDSA_WITH_SHA256, signature)).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
