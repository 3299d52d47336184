import { invalidArgument } from "@slipway/core";
import { invalidValue, SelectorSyntaxError } from "./errors.js";
import { labelKeyProblems, labelValueProblems } from "./label-syntax.js";
import {
  createRequirement,
  createSelector,
  type Operator,
  parseInt64,
  type Requirement,
  type Selector,
} from "./selector.js";

/** The end of the text is a token too, with an empty `text`. */
type Token = Readonly<{ text: string; position: number; isWord: boolean }>;

const SPACES = " \t\r\n";
const WORD = /[^ \t\r\n=!(),<>]+/y;
const END = "";

const BINARY_OPERATORS = new Map<string, Operator>([
  ["in", "in"],
  ["notin", "notin"],
  ["=", "="],
  ["==", "=="],
  ["!=", "!="],
  [">", "gt"],
  ["<", "lt"],
]);

class Tokens {
  readonly #text: string;
  next: Token;

  constructor(text: string) {
    this.#text = text;
    this.next = this.#readFrom(0);
  }

  take(): Token {
    const token = this.next;
    this.next = this.#readFrom(token.position + token.text.length);
    return token;
  }

  takeIf(text: string): boolean {
    const isNext = this.next.text === text;
    if (isNext) this.take();
    return isNext;
  }

  atEndOfRequirement(): boolean {
    return this.next.text === "," || this.next.text === END;
  }

  #readFrom(start: number): Token {
    const text = this.#text;
    let position = start;
    while (position < text.length && SPACES.includes(text.charAt(position))) position++;
    if (position === text.length) return { text: END, position, isWord: false };
    WORD.lastIndex = position;
    if (WORD.test(text))
      return { text: text.slice(position, WORD.lastIndex), position, isWord: true };
    const sign = text.charAt(position);
    const isPair = (sign === "=" || sign === "!") && text.startsWith("=", position + 1);
    return { text: isPair ? `${sign}=` : sign, position, isWord: false };
  }
}

/** Reads a selector as `kubectl -l` takes it. Blank text selects everything. */
export function parseSelector(text: string): Selector {
  if (typeof text !== "string") throw invalidArgument("A selector to parse", "a string", text);
  const tokens = new Tokens(text);
  const requirements: Requirement[] = [];
  if (tokens.next.text === END) return createSelector(requirements);
  do {
    if (!tokens.next.isWord && tokens.next.text !== "!") {
      const isFirst = requirements.length === 0;
      const expected = isFirst ? "!, identifier, or 'end of string'" : "identifier after ','";
      throw unexpectedBetween(tokens.next, expected);
    }
    requirements.push(parseRequirement(tokens));
  } while (tokens.takeIf(","));
  if (tokens.next.text !== END) throw unexpectedBetween(tokens.next, "',' or 'end of string'");
  return createSelector(requirements);
}

function parseRequirement(tokens: Tokens): Requirement {
  const isNegated = tokens.takeIf("!");
  const key = parseKey(tokens);
  if (isNegated) return createRequirement(key, "!", []);
  if (tokens.atEndOfRequirement()) return createRequirement(key, "exists", []);

  const op = BINARY_OPERATORS.get(tokens.next.text);
  if (!op) throw unexpected(tokens.next, [...BINARY_OPERATORS.values()].join(", "));
  tokens.take();
  if (op === "in" || op === "notin") return createRequirement(key, op, parseList(tokens, key));

  const token = tokens.next;
  if (!token.isWord && !tokens.atEndOfRequirement()) throw unexpected(token, "identifier");
  const value = parseValue(tokens, key, 0);
  if ((op === "gt" || op === "lt") && parseInt64(value) === undefined) {
    const problem = "for 'Gt', 'Lt' operators, the value must be an integer";
    throw badRequirement(token, `values[0]: ${invalidValue(value, [problem])}`);
  }
  return createRequirement(key, op, [value]);
}

function parseKey(tokens: Tokens): string {
  const token = tokens.take();
  if (!token.isWord) throw unexpected(token, "identifier");
  const problems = labelKeyProblems(token.text);
  if (problems.length === 0) return token.text;
  // Kubernetes prints the field's path here, and has none.
  throw badRequirement(token, `<nil>: ${invalidValue(token.text, problems)}`);
}

function parseList(tokens: Tokens, key: string): string[] {
  if (!tokens.takeIf("(")) {
    // Kubernetes has no comma in this one message.
    throw badRequirement(tokens.next, `${found(tokens.next)} expected: '('`);
  }
  const values: string[] = [];
  do {
    values.push(parseValue(tokens, key, values.length));
  } while (tokens.takeIf(","));
  if (tokens.takeIf(")")) return values;
  if (values.at(-1) !== "") throw unexpected(tokens.next, "',' or ')'");
  throw unexpected(
    tokens.next,
    values.length > 1 ? "',', or identifier" : "',', ')' or identifier",
  );
}

/** Where no word stands, the value is the empty string. */
function parseValue(tokens: Tokens, key: string, index: number): string {
  if (!tokens.next.isWord) return "";
  const token = tokens.take();
  const problems = labelValueProblems(token.text);
  if (problems.length === 0) return token.text;
  throw badRequirement(token, `values[${index}][${key}]: ${invalidValue(token.text, problems)}`);
}

function badRequirement(token: Token, reason: string): SelectorSyntaxError {
  return new SelectorSyntaxError(`unable to parse requirement: ${reason}`, token.position);
}

function unexpected(token: Token, expected: string): SelectorSyntaxError {
  return badRequirement(token, mismatch(token, expected));
}

function unexpectedBetween(token: Token, expected: string): SelectorSyntaxError {
  return new SelectorSyntaxError(mismatch(token, expected), token.position);
}

function mismatch(token: Token, expected: string): string {
  return `${found(token)}, expected: ${expected}`;
}

function found(token: Token): string {
  // Escaped, so that a control character in the text cannot reach a terminal.
  return `found '${JSON.stringify(token.text).slice(1, -1)}'`;
}
