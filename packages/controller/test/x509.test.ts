import { createPrivateKey, X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { issueCertificate } from "../dist/webhooks/x509.js";

const validity = { from: Date.parse("2041-01-01Z"), to: Date.parse("2051-01-01Z") };

test("a certificate has its subject, its hosts and its issuer's signature", () => {
  const authority = issueCertificate({ commonName: "root", isAuthority: true, validity });
  const { cert, key } = issueCertificate({
    commonName: "ann",
    organizations: ["ops"],
    hosts: ["web.shop.svc", "127.0.0.1", "::1"],
    validity,
    issuer: { commonName: "root", key: authority.key },
  });
  const issued = new X509Certificate(cert);
  const root = new X509Certificate(authority.cert);
  expect([root.ca, issued.ca]).toEqual([true, false]);
  expect(issued.subject).toBe("O=ops\nCN=ann");
  expect(issued.checkHost("web.shop.svc")).toBe("web.shop.svc");
  expect(["127.0.0.1", "::1"].map((ip) => issued.checkIP(ip))).toEqual(["127.0.0.1", "::1"]);
  expect(issued.checkIssued(root) && issued.verify(root.publicKey)).toBe(true);
  expect(issued.checkPrivateKey(createPrivateKey(key))).toBe(true);
});

test("a validity that ends after 2049 does not wrap round to the last century", () => {
  const { validFrom, validTo } = new X509Certificate(
    issueCertificate({ commonName: "late", validity }).cert,
  );
  expect({ from: Date.parse(validFrom), to: Date.parse(validTo) }).toEqual(validity);
});
