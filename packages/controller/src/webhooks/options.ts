import { type Check, expecting, port, shape, text } from "../options.js";
import type { KeyPair } from "./x509.js";

export type ServingOptions = Readonly<{
  /** Default: that of the webhooks' `url`, or else 9443. 0 takes any free port. */
  port?: number | undefined;
  /** Default: every interface in a Pod or for a `url` that is not on loopback, and loopback otherwise. */
  host?: string | undefined;
  /** The `url` that `manifestsFor` was given. By default it is read from the cluster. */
  url?: string | undefined;
  /**
   * A certificate, or a folder with `tls.crt` and `tls.key` that is read again each minute.
   * By default one is made, kept in a Secret, renewed, and given to the API server to trust.
   */
  certificate?: KeyPair | string | undefined;
}>;

export const webhookUrl = expecting("an https:// URL with no user, query or fragment", (value) => {
  return typeof value === "string" && /^https:\/\/[^?#@]+$/.test(value) && URL.canParse(value);
});

const keyPair = shape({ cert: text, key: text });
const certificate: Check = (value, path) =>
  (typeof value === "string" ? text : keyPair)(value, path);

export const servingOptions = shape({}, { port, host: text, url: webhookUrl, certificate });
