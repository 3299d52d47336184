import type { AdmissionregistrationV1WebhookClientConfig } from "../structs/generated/types.js";
import type { Field, TextRule } from "./field.js";
import { dns1035Label, dnsSubdomain } from "./names.js";

const URL_FORM = "; desired format: https://host[/path]";

const servicePath: TextRule = (path) => {
  const segments = path.slice(1).replace(/\/$/, "").split("/");
  const problems = segments.flatMap((segment, index) =>
    segment
      ? dnsSubdomain(segment).map((problem) => `segment[${index}]: ${problem}`)
      : [`segment[${index}] may not be empty`],
  );
  return path.startsWith("/") ? problems : ["must start with a '/'", ...problems];
};

export function validateClientConfig(
  { url, service }: AdmissionregistrationV1WebhookClientConfig,
  field: Field,
) {
  if ((url === undefined) === (service === undefined)) {
    field.required("exactly one of url or service is required");
  } else if (service) {
    const { name, namespace, path, port = 443 } = service;
    // Kubernetes blames each of these two for the other.
    field.at("service.namespace").present(name);
    field.at("service.name").present(namespace);
    if (port < 1 || port > 65535) {
      field
        .at("service.port")
        .invalid(port, "port is not valid: must be between 1 and 65535, inclusive");
    }
    if (path && path !== "/") field.at("service.path").follows(path, servicePath);
  } else if (url !== undefined) {
    validateUrl(url, field.at("url"));
  }
}

function validateUrl(text: string, field: Field): void {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const scheme = url?.protocol.slice(0, -1) ?? "";
  if (scheme !== "https")
    field.invalid(scheme, `'https' is the only allowed URL scheme${URL_FORM}`);
  if (!url?.host) field.invalid("", `host must be specified${URL_FORM}`);
  if (url?.username) field.invalid(url.username, "user information is not permitted in the URL");
  if (url?.hash) field.invalid(url.hash.slice(1), "fragments are not permitted in the URL");
  if (url?.search)
    field.invalid(url.search.slice(1), "query parameters are not permitted in the URL");
}

export function validateReviewVersions(
  versions: string[] | null | undefined,
  field: Field,
  detail?: string,
) {
  const known = ["v1", "v1beta1"];
  field.present(versions, detail);
  for (const [index, version] of (versions ?? []).entries()) {
    if (versions?.indexOf(version) === index) field.item(index).follows(version, dns1035Label);
    else field.item(index).invalid(version, "duplicate version");
  }
  if (versions && !versions.some((version) => known.includes(version))) {
    field.invalid(versions, `must include at least one of ${known.join(", ")}`);
  }
}
