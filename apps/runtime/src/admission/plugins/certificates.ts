import { jsonEqual } from "@slipway/core";
import { NO_RESOURCE } from "../../conventions/request-info.js";
import type { CertificateSigningRequest } from "../../structs/generated/types.js";
import { CREATE, type Plugin, UPDATE } from "./plugin.js";

const GROUP = "certificates.k8s.io";
const storages = [`certificatesigningrequests.${GROUP}`];
const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";
/** In hex, the DER of an organisation: its identifier, any type of string, and `system:masters`. */
const MASTERS_ORGANISATION = new RegExp(
  `060355040a..0e${Buffer.from("system:masters").toString("hex")}`,
);

function signerRight(verb: string, subresource: string): Plugin<CertificateSigningRequest> {
  return {
    storages,
    operations: UPDATE,
    subresources: [subresource],
    readsRoles: true,
    validate(request, { old = request, user, roles, refuse }) {
      if (verb === "sign" && jsonEqual(request.status, old.status)) return;
      const { signerName } = old.spec;
      const about = { ...NO_RESOURCE, user, verb, group: GROUP, resource: "signers" };
      const names = [signerName, `${signerName.split("/")[0]}/*`];
      if (names.some((name) => roles().decide({ ...about, name }).allowed)) return;
      throw refuse(`user not permitted to ${verb} requests with signerName "${signerName}"`);
    },
  };
}

export const certificateApproval = signerRight("approve", "approval");
export const certificateSigning = signerRight("sign", "status");

export const certificateSubject: Plugin<CertificateSigningRequest> = {
  storages,
  operations: CREATE,
  validate({ spec }, { refuse }) {
    if (spec.signerName !== CLIENT_SIGNER) return;
    const pem = Buffer.from(spec.request ?? "", "base64").toString();
    const der = Buffer.from(pem.replace(/-----[A-Z ]+-----/g, ""), "base64");
    if (!MASTERS_ORGANISATION.test(der.toString("hex"))) return;
    throw refuse(`use of ${CLIENT_SIGNER} signer with system:masters group is not allowed`);
  },
};
