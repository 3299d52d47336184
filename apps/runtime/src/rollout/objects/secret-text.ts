import type { KubeObject, StatusCause } from "@slipway/client";
import { isJsonObject } from "@slipway/core";
import { isSecret, MASK } from "../../conventions/secrets.js";
import type { ObjectRef } from "../report.js";

/** A shorter value, such as `1` or `yes`, stands in most lines by chance. */
const MIN_CONCEALED_LENGTH = 4;

/** The parts of known messages that are made of names alone. */
const HARMLESS = [
  /^secrets "[^"]*" is forbidden: User "[^"]*" cannot \w+ resource "secrets".*$/,
  /^secrets "[^"]*" is forbidden: (exceeded quota|unable to create new content).*$/,
  /^(namespaces|secrets) "[^"]*" not found$/,
  /^Cannot reach \S+/,
  /^Too many requests.*$/,
  /^it is not gone: .*$/,
  /^Operation cannot be fulfilled on secrets "[^"]*": [\w ;]+/,
  /admission webhook "[^"]*" denied the request/,
  /failed calling webhook "[^"]*"/,
  /ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request/,
];

/**
 * A server's text about an object, as it may be shown. Text about a Secret can quote its values, whole
 * or in part and in any encoding, so only what is known to be harmless is passed on.
 */
export function safeText(ref: Pick<ObjectRef, "apiVersion" | "kind">, text: string): string {
  if (!isSecret(ref)) return text;
  const harmless = HARMLESS.map((pattern) => pattern.exec(text)?.[0]).find(Boolean);
  if (harmless === text) return text;
  const notice = "withheld, since it may quote the Secret";
  return harmless ? `${harmless} (the rest is ${notice})` : `the target's message is ${notice}`;
}

export function safeCause(ref: ObjectRef, { field = "", message = "" }: StatusCause): string {
  const isAboutValues = isSecret(ref) && !/^(type|immutable|metadata\.(name|labels))$/.test(field);
  if (!isAboutValues) return field ? `${field}: ${message}` : message;
  const harmless = /field is immutable.*|^Required value|^Too long[\w :]*|a valid config key.*/;
  return `${field}: ${harmless.exec(message)?.[0] ?? "Invalid value"}`;
}

/** Gives a function that hides the values of the Secrets among these objects, as they are or in base64. */
export function concealerOf(objects: readonly KubeObject[]): (line: string) => string {
  let values: string[] | undefined;
  return (line) => {
    // The longest go first, since one may hold another.
    values ??= objects
      .filter(isSecret)
      .flatMap(valuesOf)
      .sort((a, b) => b.length - a.length);
    return values.reduce((text, value) => text.replaceAll(value, MASK), line);
  };
}

function valuesOf({ data }: KubeObject): string[] {
  const encoded = Object.values(isJsonObject(data) ? data : {}).map(String);
  const lines = encoded.flatMap((value) => Buffer.from(value, "base64").toString().split("\n"));
  return [...encoded, ...lines.map((line) => line.trim())].filter(
    ({ length }) => length >= MIN_CONCEALED_LENGTH,
  );
}
