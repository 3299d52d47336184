import { labelKeyProblems } from "@slipway/bimultimap";
import type { Field, TextRule } from "./field.js";

const FINE: readonly string[] = [];

/** A rule of length and form, whose message quotes examples and the pattern as Kubernetes does. */
function patternRule(maxLength: number, form: string, lead: string, examples: string[]): TextRule {
  const pattern = new RegExp(`^(?:${form})$`);
  const quoted = examples.map((example) => `'${example}', `).join(" or ");
  const mismatch = `${lead} (e.g. ${quoted}regex used for validation is '${form}')`;
  const tooLong = `must be no more than ${maxLength} characters`;
  return (text) => {
    // The pattern backtracks, so it is spared text that is far too long anyway.
    const matches = text.length > 4 * maxLength || pattern.test(text);
    if (text.length > maxLength) return matches ? [tooLong] : [tooLong, mismatch];
    return matches ? FINE : [mismatch];
  };
}

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const ENDS = "and must start and end with an alphanumeric character";

export const dnsSubdomain = patternRule(
  253,
  SUBDOMAIN,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS}`,
  ["example.com"],
);

const plainLabel = patternRule(
  63,
  LABEL,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ENDS}`,
  ["my-name", "123-abc"],
);

export const dnsLabel: TextRule = (text) => {
  const problems = plainLabel(text);
  if (!text.includes(".") || dnsSubdomain(text).length > 0) return problems;
  return [...problems.slice(0, -1), "must not contain dots"];
};

export const dns1035Label = patternRule(
  63,
  "[a-z]([-a-z0-9]*[a-z0-9])?",
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  ["my-name", "abc-123"],
);

export const wildcardSubdomain = patternRule(
  253,
  `\\*\\.${SUBDOMAIN}`,
  "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
  ["*.example.com"],
);

const percentage = patternRule(
  Number.POSITIVE_INFINITY,
  "[0-9]+%",
  "a valid percent string must be a numeric string followed by an ending '%'",
  ["1%", "93%"],
);

export const cIdentifier = patternRule(
  Number.POSITIVE_INFINITY,
  "[A-Za-z_][A-Za-z0-9_]*",
  "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'",
  ["my_name", "MY_NAME", "MyName"],
);

const urlPath = patternRule(
  Number.POSITIVE_INFINITY,
  "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+",
  "Invalid path",
  [],
);

export const domainPrefixedPath: TextRule = (text) => {
  const [, domain, path] = /^([^/]+)\/(.+)$/s.exec(text) ?? [];
  if (!domain || !path) return ['must be a domain-prefixed path (such as "acme.io/foo")'];
  return [...dnsSubdomain(domain), ...urlPath(path)];
};

export const headerName = patternRule(
  Number.POSITIVE_INFINITY,
  "[-A-Za-z0-9]+",
  "a valid HTTP header must consist of alphanumeric characters or '-'",
  ["X-Header-Name"],
);

const configKeyForm = patternRule(
  253,
  "[-._a-zA-Z0-9]+",
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  ["key.name", "KEY_NAME", "key-name"],
);

export const configKey: TextRule = (text) => {
  if (text === "." || text === "..") return [`must not be '${text}'`];
  const problems = configKeyForm(text);
  return text.startsWith("..") ? [...problems, "must not start with '..'"] : problems;
};

/** The rule for a name's beginning, which may end in a dash since letters will follow it. */
export function asPrefix(rule: TextRule): TextRule {
  return (text) => rule(text.replace(/.-$/s, "a"));
}

export const qualifiedName: TextRule = labelKeyProblems;

/** A rule that lists the message of each pattern that the text matches. */
export function faults(...checks: [fault: RegExp, message: string][]): TextRule {
  return (text) => checks.filter(([fault]) => fault.test(text)).map(([, message]) => message);
}

/** The least that any name must satisfy, since it becomes part of a URL. */
export const pathSegment = faults(
  [/^\.$/, "may not be '.'"],
  [/^\.\.$/, "may not be '..'"],
  [/\//, "may not contain '/'"],
  [/%/, "may not contain '%'"],
);

export const portName = faults(
  [/^.{16}/s, "must be no more than 15 characters"],
  [/[^-a-z0-9]|^$/, "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"],
  [/^[^a-z]*$/, "must contain at least one letter (a-z)"],
  [/--/, "must not contain consecutive hyphens"],
  [/^-|-$/, "must not begin or end with a hyphen"],
);

export const envName = faults([
  /[^ -<>-~]/,
  "a valid environment variable name must consist only of printable ASCII characters other than '='",
]);

export const noBacksteps = faults([/(^|\/)\.\.(\/|$)/, "must not contain '..'"]);

export const relativePath: TextRule = (text) =>
  text.startsWith("/") ? ["must be a relative path", ...noBacksteps(text)] : noBacksteps(text);

export const PROTOCOLS = ["SCTP", "TCP", "UDP"];

/** A port's number, or its name where the field takes either. */
export function validatePort(port: number | string, field: Field): void {
  if (typeof port === "string") field.follows(port, portName);
  else field.between(port, 1, 65535);
}

/** A count, or a percentage. Gives its number either way. */
export function validateCountOrPercent(value: number | string, field: Field, cap = true): number {
  if (typeof value === "number") {
    field.nonNegative(value);
    return value;
  }
  const isPercent = field.passes(() => field.follows(value, percentage));
  const amount = isPercent ? Number.parseInt(value, 10) : Number(value) || 0;
  if (cap && isPercent && amount > 100) field.invalid(value, "must not be greater than 100%");
  return amount;
}

export function kindName(kind: string): string[] {
  const problems = dns1035Label(kind.toLowerCase()).join(",");
  return problems ? [`may have mixed case, but should otherwise match: ${problems}`] : [];
}
