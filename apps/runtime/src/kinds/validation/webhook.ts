import type { AdmissionregistrationV1WebhookClientConfig } from "../generated/types.js";
import type { Field } from "./field.js";

const URL_FORM = "; desired format: https://host[/path]";

export function validateClientConfig(
  { url, service }: AdmissionregistrationV1WebhookClientConfig,
  field: Field,
) {
  if ((url === undefined) === (service === undefined)) {
    field.required("exactly one of url or service is required");
  } else if (service) {
    const { name, namespace, path, port = 443 } = service;
    field.at("service.name").present(name);
    field.at("service.namespace").present(namespace);
    if (port < 1 || port > 65535) {
      field
        .at("service.port")
        .invalid(port, "port is not valid: must be between 1 and 65535, inclusive");
    }
    if (path && !path.startsWith("/"))
      field.at("service.path").invalid(path, "must start with a '/'");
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
  if (versions && !versions.some((version) => known.includes(version))) {
    field.invalid(versions, `must include at least one of ${known.join(", ")}`);
  }
}
