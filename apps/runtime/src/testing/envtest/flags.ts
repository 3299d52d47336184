// Command lines as Go's programs take them. etcd's launcher loads this, so it imports next to nothing.
import { SlipwayError } from "@slipway/core";

/** What a program does with each flag. Any that is not here is refused. */
export type FlagTable<Name extends string> = Readonly<{
  honoured: readonly Name[];
  /** They tune what does not exist here, or what no client can observe. `*` ends a prefix. */
  harmless: readonly string[];
  /** They are harmless at this value, which is how Slipway behaves, and refused at any other. */
  fixed: Readonly<Record<string, string>>;
}>;

/** Why a flag cannot be used. The message starts with its name. */
export function refuseFlag(name: string, why: string): SlipwayError {
  return new SlipwayError("BAD_USAGE", `--${name}: ${why}`);
}

const BOOLEAN = /^(?:(1|t|true)|0|f|false)$/i;

/** Undefined for text that Go does not take for a boolean. */
export function parseBoolean(text: string): boolean | undefined {
  const match = BOOLEAN.exec(text);
  return match ? match[1] !== undefined : undefined;
}

/** The values of the flags that are honoured. */
export class Flags<Name extends string> {
  readonly #values = new Map<string, string[]>();

  /** Throws, naming every flag that is refused. */
  constructor(args: readonly string[], table: FlagTable<Name>) {
    for (const [name, value] of pairsOf(args)) {
      this.#values.set(name, [...(this.#values.get(name) ?? []), value]);
    }
    const refusals = [...this.#values].flatMap(([name, values]) => {
      const why = whyUnsupported(name, values.at(-1) ?? "", table);
      return why ? [refuseFlag(name, why).message] : [];
    });
    if (refusals.length > 0) throw new SlipwayError("BAD_USAGE", refusals.join("\n"));
  }

  /** The last one counts. An empty one is as good as none. */
  text(name: Name): string | undefined {
    return this.#values.get(name)?.at(-1) || undefined;
  }

  /** The items of every occurrence. Undefined if there are none. */
  list(name: Name): string[] | undefined {
    const items = (this.#values.get(name) ?? []).flatMap((value) => value.split(","));
    const given = items.map((item) => item.trim()).filter((item) => item !== "");
    return given.length > 0 ? given : undefined;
  }

  boolean(name: Name): boolean | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : parseBoolean(text);
    if (text && value === undefined) throw refuseFlag(name, `"${text}" is not true or false.`);
    return value;
  }
}

/** Neither program has positional arguments, so a word after a flag is that flag's value. */
function pairsOf(args: readonly string[]): [name: string, value: string][] {
  const words = args.filter((word) => word !== "");
  const pairs: [string, string][] = [];
  for (let at = 0; at < words.length; at++) {
    const [, name, joined] = /^--?([^=-][^=]*)(?:=(.*))?$/s.exec(words[at] ?? "") ?? [];
    if (!name) throw new SlipwayError("BAD_USAGE", `"${words[at]}" is not a flag.`);
    const takesNext = joined === undefined && words[at + 1]?.startsWith("-") === false;
    pairs.push([name.replaceAll("_", "-"), (takesNext ? words[++at] : joined) ?? "true"]);
  }
  return pairs;
}

function whyUnsupported(name: string, value: string, table: FlagTable<string>): string | undefined {
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
  if (table.honoured.includes(name) || table.harmless.some(matches)) return undefined;
  if (!Object.hasOwn(table.fixed, name)) {
    return "Slipway cannot honour this flag. Leave it out, or run this suite on Kubernetes' own programs.";
  }
  const fixed = table.fixed[name] ?? "";
  const isSame = fixed === value || fixed === String(parseBoolean(value));
  return isSame ? undefined : `Slipway cannot honour "${value}", only "${fixed}".`;
}
