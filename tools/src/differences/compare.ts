import { isJsonObject, type JsonValue } from "@slipway/core";
import { dig, firstDifference } from "../json.js";

export type Answer = Readonly<{ code: number; body: JsonValue }>;

export type Difference = Readonly<{
  type: "accepted" | "refused" | "status" | "stored" | "blamed";
  detail: string;
}>;

/** Stands for the status code of a request that got no answer. */
export const HUNG_UP = 599;

const UID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const CHOSEN_BY_SERVER =
  /^(resourceVersion|creationTimestamp|time|lastTransitionTime|lastPhaseTransitionTime|timeAdded)$/;

/** How Slipway's answer differs from Kubernetes', if it does. `sent` tells the server's choices from the client's. */
export function compare(ours: Answer, theirs: Answer, sent: JsonValue): Difference | undefined {
  const messageOf = ({ code, body }: Answer) => `${code} ${dig(body, "message")}`;
  if (ours.code < 400 && theirs.code >= 400) return { type: "accepted", detail: messageOf(theirs) };
  if (ours.code >= 400 && theirs.code < 400) return { type: "refused", detail: messageOf(ours) };
  if (theirs.code === HUNG_UP) return undefined;
  if (ours.code !== theirs.code)
    return { type: "status", detail: `${messageOf(ours)}, not ${messageOf(theirs)}` };
  if (ours.code < 400) {
    const isNameGenerated = !dig(sent, "metadata.name");
    const [a = null, b = null] = [ours, theirs].map(({ body }) =>
      withoutChoices(body, "", isNameGenerated ? dig(body, "metadata.name") : undefined),
    );
    const detail = firstDifference(b, a);
    return detail ? { type: "stored", detail } : undefined;
  }
  const [a, b] = [causesOf(ours), causesOf(theirs)];
  const onlyIn = (one: typeof a, other: typeof a, sign: string) =>
    [...one]
      .filter(([field]) => !other.has(field))
      .map(([field, message]) => `${sign}${field}: ${message}`);
  const lines = [...onlyIn(a, b, "+"), ...onlyIn(b, a, "-")];
  return lines.length > 0 ? { type: "blamed", detail: lines.join("; ") } : undefined;
}

/** Each field that is blamed, with one of its messages. */
export function causesOf({ body }: Answer): Map<string, string> {
  const causes = (dig(body, "details.causes") ?? []) as { field?: string; message?: string }[];
  return new Map(causes.map(({ field = "", message = "" }) => [field, message]));
}

function withoutChoices(
  value: JsonValue,
  key: string,
  generatedName: JsonValue | undefined,
): JsonValue {
  if (Array.isArray(value)) return value.map((item) => withoutChoices(item, key, generatedName));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [
        name,
        withoutChoices(inner, name, generatedName),
      ]),
    );
  }
  // The second range is that of the ServiceCIDR among the valid objects.
  const isAllocated = /^clusterIPs?$/.test(key)
    ? /^(10\.96|198\.51\.100)\./.test(String(value))
    : /^(healthCheckN|n)odePort$/.test(key);
  const isChosen =
    isAllocated || value === generatedName || UID.test(String(value)) || CHOSEN_BY_SERVER.test(key);
  return isChosen && value !== null ? "(chosen)" : value;
}
