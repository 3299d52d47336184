// What the checks of the Pod Security Standards are made of. The wording is kube-apiserver's.
import type { Container, PodSpec, SecurityContext } from "../../../structs/generated/types.js";

export type Violation = [reason: string, detail: string];

type Subject = Readonly<{
  spec: PodSpec;
  annotations: [string, string][];
  containers: Container[];
  minor: number;
}>;

export type Check = (subject: Subject) => Violation | false;

/** `since` is the first minor version that has the check. */
export type Row = Readonly<{ check: Check; since?: number; replaces?: Check; linuxOnly?: boolean }>;

export const distinct = (items: readonly string[]): string[] => [...new Set(items)].sort();

export const quoted = (items: readonly string[]): string => items.map((it) => `"${it}"`).join(", ");

export const plural = (items: readonly unknown[], one: string, many = `${one}s`): string =>
  items.length === 1 ? one : many;

export const named = (noun: string, items: readonly { name: string }[]): string =>
  `${plural(items, noun)} ${quoted(items.map((it) => it.name))}`;

export const uses = (items: readonly unknown[]): string => plural(items, "uses", "use");

/** Who sets forbidden values in a security context, and which. Undefined if nobody does. */
export function setters(
  { spec, containers }: Subject,
  forbidden: (context: SecurityContext) => string[],
) {
  const ofPod = forbidden(spec.securityContext ?? {});
  const valuesOf = (container: Container) => forbidden(container.securityContext ?? {});
  const guilty = containers.filter((it) => valuesOf(it).length > 0);
  const parts = [ofPod.length > 0 && "pod", guilty.length > 0 && named("container", guilty)];
  const values = distinct([...ofPod, ...guilty.flatMap(valuesOf)]);
  return values.length > 0 ? { who: parts.filter(Boolean).join(" and "), values } : undefined;
}

/** A check of one setting. `demand` follows the names of those who have it wrong. */
export function setting(
  reason: string,
  forbidden: (context: SecurityContext) => string[],
  demand: (values: string) => string,
): Check {
  return (subject) => {
    const found = setters(subject, forbidden);
    return found !== undefined && [reason, `${found.who} ${demand(quoted(found.values))}`];
  };
}

export function flag(
  reason: string,
  isSet: (context: SecurityContext) => boolean | undefined,
  assignment: string,
): Check {
  return setting(
    reason,
    (context) => (isSet(context) ? [assignment] : []),
    () => `must not set ${assignment}`,
  );
}

export const outside = (allowed: string[], ...values: (string | undefined)[]): string[] =>
  values.filter((it): it is string => it !== undefined && !allowed.includes(it));
