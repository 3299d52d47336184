// The messages are the API server's, to the letter, because people match on them in tests.

const MAX_NAME_LENGTH = 63;
const MAX_PREFIX_LENGTH = 253;
/** Longer text is refused for its length alone: matching it could exhaust the stack. */
const MAX_MATCHED_LENGTH = 10_000;

const NOT_TEXT = "must be a string";

type Syntax = Readonly<{ pattern: RegExp; rule: string }>;

function syntax(source: string, rule: string, examples: readonly string[]): Syntax {
  const quoted = examples.map((example) => `'${example}', `).join(" or ");
  return {
    pattern: new RegExp(`^(?:${source})$`),
    rule: `${rule} (e.g. ${quoted}regex used for validation is '${source}')`,
  };
}

const NAME_SOURCE = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const DNS_LABEL_SOURCE = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const ENDS_RULE = "and must start and end with an alphanumeric character";
const NAME_RULE = `consist of alphanumeric characters, '-', '_' or '.', ${ENDS_RULE}`;

const NAME = syntax(NAME_SOURCE, `must ${NAME_RULE}`, ["MyName", "my.name", "123-abc"]);
const VALUE = syntax(`(${NAME_SOURCE})?`, `a valid label must be an empty string or ${NAME_RULE}`, [
  "MyValue",
  "my_value",
  "12345",
]);
const PREFIX = syntax(
  `${DNS_LABEL_SOURCE}(\\.${DNS_LABEL_SOURCE})*`,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS_RULE}`,
  ["example.com"],
);

/** What Kubernetes would say against a label key. Empty if the key is valid. */
export function labelKeyProblems(key: string): string[] {
  if (typeof key !== "string") return [NOT_TEXT];
  if (!key.includes("/")) return nameProblems(key);
  const [first = "", second = "", third] = key.split("/", 3);
  if (third !== undefined) {
    return [
      `a qualified name ${NAME.rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  return [...prefixProblems(first), ...nameProblems(second)];
}

/** What Kubernetes would say against a label value. Empty if the value is valid. */
export function labelValueProblems(value: string): string[] {
  if (typeof value !== "string") return [NOT_TEXT];
  return problems(value, VALUE, MAX_NAME_LENGTH);
}

function prefixProblems(prefix: string): string[] {
  const found = prefix === "" ? ["must be non-empty"] : problems(prefix, PREFIX, MAX_PREFIX_LENGTH);
  return found.map((problem) => `prefix part ${problem}`);
}

function nameProblems(name: string): string[] {
  const found = problems(name, NAME, MAX_NAME_LENGTH);
  if (name === "") found.unshift("must be non-empty");
  return found.map((problem) => `name part ${problem}`);
}

function problems(text: string, { pattern, rule }: Syntax, maxLength: number): string[] {
  const found: string[] = [];
  if (text.length > maxLength) found.push(`must be no more than ${maxLength} characters`);
  if (text.length <= MAX_MATCHED_LENGTH && !pattern.test(text)) found.push(rule);
  return found;
}
