// Checks of PEM data. This file brings in a library, so it is loaded on first use.
import { constants, createPublicKey, verify, X509Certificate } from "node:crypto";
import { type AsnType, fromBER, ObjectIdentifier, type Sequence } from "asn1js";

const PEM_BLOCK = /^-----BEGIN ([^\n-]*)-----\s*$([^-]*)^-----END \1-----/gm;

const RSA_PSS = "1.2.840.113549.1.1.10";

/** The digest of each signature algorithm, by its object identifier. Ed25519 takes none. */
const DIGESTS = new Map<string, string | null>([
  ["1.2.840.113549.1.1.5", "sha1"],
  ["1.2.840.113549.1.1.11", "sha256"],
  ["1.2.840.113549.1.1.12", "sha384"],
  ["1.2.840.113549.1.1.13", "sha512"],
  ["1.2.840.10045.4.1", "sha1"],
  ["1.2.840.10045.4.3.2", "sha256"],
  ["1.2.840.10045.4.3.3", "sha384"],
  ["1.2.840.10045.4.3.4", "sha512"],
  ["1.3.101.112", null],
  // RSA-PSS names its digest in its parameters.
  ["2.16.840.1.101.3.4.2.1", "sha256"],
  ["2.16.840.1.101.3.4.2.2", "sha384"],
  ["2.16.840.1.101.3.4.2.3", "sha512"],
]);

function pemBlocks(base64: string): { type: string; der: Buffer }[] {
  const blocks = Buffer.from(base64, "base64").toString().matchAll(PEM_BLOCK);
  return [...blocks].map(([, type = "", body = ""]) => ({
    type,
    der: Buffer.from(body, "base64"),
  }));
}

function childrenOf(node: AsnType | undefined): AsnType[] {
  return node?.idBlock.isConstructed ? ((node as Sequence).valueBlock.value as AsnType[]) : [];
}

/** Every object identifier at or below the node, in order. */
function identifiersIn(node: AsnType | undefined): string[] {
  if (node instanceof ObjectIdentifier) return [node.getValue()];
  return childrenOf(node).flatMap(identifiersIn);
}

/** The content of a primitive value, without its tag and length. */
function contentOf({ valueBeforeDecodeView, idBlock, lenBlock }: AsnType): Buffer {
  return Buffer.from(valueBeforeDecodeView.subarray(idBlock.blockLength + lenBlock.blockLength));
}

/** Throws unless the data is a PKCS #10 request that its own key has signed. */
export function checkSigningRequest(base64: string): void {
  const [block] = pemBlocks(base64);
  if (block?.type !== "CERTIFICATE REQUEST")
    throw new Error("PEM block type must be CERTIFICATE REQUEST");
  const { offset, result } = fromBER(block.der);
  const [info, algorithm, signature] = childrenOf(result);
  const [, , keyInfo] = childrenOf(info);
  if (offset !== block.der.length || !info || !keyInfo || !signature)
    throw new Error("asn1: structure error");

  const [scheme = "", pssDigest = ""] = identifiersIn(algorithm);
  const digest = DIGESTS.get(scheme === RSA_PSS ? pssDigest : scheme);
  if (digest === undefined)
    throw new Error("x509: cannot verify signature: algorithm unimplemented");
  const der = Buffer.from(keyInfo.valueBeforeDecodeView);
  const key = createPublicKey({ key: der, format: "der", type: "spki" });
  const padding = scheme === RSA_PSS ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  // A bit string starts with the number of its unused bits.
  const bits = contentOf(signature).subarray(1);
  if (!verify(digest, info.valueBeforeDecodeView, { key, padding }, bits))
    throw new Error("x509: signature verification failure");
}

/** Throws unless the data is one or more certificates. */
export function checkCertificates(base64: string): void {
  const blocks = pemBlocks(base64);
  if (blocks.length === 0) throw new Error("must contain at least one CERTIFICATE PEM block");
  for (const { type, der } of blocks) {
    if (type !== "CERTIFICATE")
      throw new Error(`only CERTIFICATE PEM blocks are allowed, found ${JSON.stringify(type)}`);
    new X509Certificate(der);
  }
}
