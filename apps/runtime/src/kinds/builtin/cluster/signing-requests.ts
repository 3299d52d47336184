// A CertificateSigningRequest is made once, then approved or denied, then signed by its signer.
import { timestamp } from "@slipway/client";
import { messageOf } from "@slipway/core";
import type { CertificateSigningRequest as Request } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dnsLabel, dnsSubdomain, pathSegment } from "../../../validation/names.js";
import type { WriteContext } from "../../kind.js";
import { assign, type Group, type Rules, type SubresourceRules } from "../rules.js";

const LEGACY_SIGNER = "kubernetes.io/legacy-unknown";
const MIN_EXPIRATION_SECONDS = 600;
const MAX_DOMAIN_LENGTH = 253;
const MAX_SIGNER_LENGTH = 571;

const VERDICTS = ["Approved", "Denied"];
/** These are only ever true, and stay. */
const FINAL_CONDITIONS = [...VERDICTS, "Failed"];

const USAGES = `any, cert sign, client auth, code signing, content commitment, crl sign,
  data encipherment, decipher only, digital signature, email protection, encipher only,
  ipsec end system, ipsec tunnel, ipsec user, key agreement, key encipherment, microsoft sgc,
  netscape sgc, ocsp signing, s/mime, server auth, signing, timestamping`.split(/,\s+/);

const x509 = () => import("../../../validation/x509.js");

const signingRequest: Rules<Request> = {
  name: pathSegment,
  unowned: [["spec"], ["status"]],
  prepare(request, old, { user }) {
    if (old) {
      request.spec = old.spec;
      return;
    }
    const { spec } = request;
    assign(spec, "username", user?.username);
    assign(spec, "uid", user?.uid);
    assign(spec, "groups", user?.groups);
    assign(spec, "extra", user?.extra);
  },
  async validate({ spec }, root, old) {
    if (old) return;
    const field = root.at("spec");
    await validateRequest(spec.request, field.at("request"));
    const seen = new Set<string>();
    field.at("usages").present(spec.usages);
    field.each("usages", spec.usages, (usage, item) => item.oneOf(usage, USAGES));
    field.each("usages", spec.usages, (usage, item) => item.unique(usage, seen));
    validateSigner(spec.signerName, field.at("signerName"));
    if ((spec.expirationSeconds ?? MIN_EXPIRATION_SECONDS) < MIN_EXPIRATION_SECONDS) {
      const detail = "may not specify a duration less than 600 seconds (10 minutes)";
      field.at("expirationSeconds").invalid(spec.expirationSeconds, detail);
    }
  },
};

export const signingRequests: Group = { kinds: { CertificateSigningRequest: signingRequest } };

/** The `approval` subresource, which writes conditions. */
export const approval: SubresourceRules<Request> = {
  ignores: [["spec"]],
  unowned: [["spec"], ["status", "certificate"]],
  prepare(request, old, context) {
    stampConditions(request, old, context);
    assign(request.status, "certificate", old.status.certificate);
  },
  validate: validateConditions,
};

/** The `status` subresource, through which a signer delivers. It cannot give a verdict. */
export const signing: SubresourceRules<Request> = {
  ignores: [["spec"]],
  unowned: [["spec"], ["status", "conditions"]],
  prepare(request, old, context) {
    const conditions = request.status.conditions?.map((it) =>
      VERDICTS.includes(it.type) ? { ...(conditionOf(old, it.type) ?? it) } : it,
    );
    assign(request.status, "conditions", conditions);
    stampConditions(request, old, context);
  },
  async validate(request, root, old) {
    validateConditions(request, root, old);
    for (const type of VERDICTS) {
      if (!conditionOf(request, type) || conditionOf(old, type)) continue;
      root.at("status.conditions").forbidden(`updates may not add a condition of type "${type}"`);
    }
    const { certificate } = request.status;
    if (certificate === old.status.certificate) return;
    const field = root.at("status.certificate");
    const { checkCertificates } = await x509();
    try {
      if (certificate) checkCertificates(certificate);
    } catch (error) {
      field.invalid("<certificate data>", messageOf(error));
    }
    if (old.status.certificate)
      field.forbidden("updates may not modify existing certificate content");
  },
};

async function validateRequest(request: string | null, field: Field): Promise<void> {
  const { checkSigningRequest } = await x509();
  try {
    checkSigningRequest(request ?? "");
  } catch (error) {
    field.invalid(request, messageOf(error));
  }
}

function validateSigner(name: string, field: Field): void {
  const [domain = "", path, ...rest] = name.split("/");
  if (name === "") {
    field.required();
  } else if (name === LEGACY_SIGNER) {
    field.invalid(name, "the legacy signerName is not allowed via this API version");
  } else if (path === undefined || rest.length > 0) {
    const form = "of the form 'example.com/signer-name'";
    field.invalid(name, `must be a fully qualified domain and path ${form}`);
  } else {
    field.atMostBytes(domain, MAX_DOMAIN_LENGTH);
    validateDomainLabels(domain, dnsLabel, field);
    if (!domain.includes("."))
      field.invalid(domain, "should be a domain with at least two segments separated by dots");
    validateDomainLabels(path, dnsSubdomain, field);
    field.atMostBytes(name, MAX_SIGNER_LENGTH);
  }
}

function validateDomainLabels(text: string, rule: typeof dnsLabel, field: Field): void {
  const label = text.split(".").find((it) => rule(it).length > 0);
  for (const problem of label === undefined ? [] : rule(label)) {
    field.invalid(text, `validating label ${JSON.stringify(label)}: ${problem}`);
  }
}

function conditionOf({ status }: Request, type: string) {
  return status.conditions?.find((it) => it.type === type);
}

function stampConditions({ status }: Request, old: Request, { now }: WriteContext): void {
  const before = new Map(old.status.conditions?.map((it) => [it.type, it]));
  const conditions = status.conditions?.map((it) => {
    const previous = before.get(it.type);
    const since = previous?.status === it.status ? previous.lastTransitionTime : undefined;
    return {
      ...it,
      lastUpdateTime: it.lastUpdateTime ?? timestamp(now),
      lastTransitionTime: it.lastTransitionTime ?? since ?? timestamp(now),
    };
  });
  assign(status, "conditions", conditions);
}

function validateConditions(request: Request, root: Field, old: Request): void {
  const list = root.at("status.conditions");
  const seen = new Set<string>();
  root.each("status.conditions", request.status.conditions, ({ type, status }, field) => {
    field.at("type").present(type);
    const statuses = FINAL_CONDITIONS.includes(type) ? ["True"] : ["False", "True", "Unknown"];
    field.at("status").needsOneOf(status, statuses);
    field.at("type").unique(type, seen);
    if (VERDICTS.includes(type) && VERDICTS.every((verdict) => seen.has(verdict)))
      list.invalid(type, "Approved and Denied conditions are mutually exclusive");
  });
  for (const type of FINAL_CONDITIONS) {
    if (conditionOf(old, type) && !seen.has(type))
      list.forbidden(`updates may not remove a condition of type "${type}"`);
  }
}
