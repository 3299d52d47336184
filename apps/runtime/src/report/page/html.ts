/** Markup that is safe to put in a page. */
class Html {
  readonly #markup: string;

  constructor(markup: string) {
    this.#markup = markup;
  }

  toString(): string {
    return this.#markup;
  }
}

export type { Html };

/** Booleans and absent values give nothing, so that `condition && markup` works. */
type Content = Html | string | number | boolean | null | undefined | readonly Content[];

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** Escapes each value that is not markup, for an element's text or a quoted attribute. */
export function html(literals: TemplateStringsArray, ...values: readonly Content[]): Html {
  return new Html(String.raw({ raw: literals }, ...values.map(markupOf)));
}

/** Nothing is escaped, so nothing of the user's may be in it. */
export function raw(markup: string): Html {
  return new Html(markup);
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.toString();
  if (Array.isArray(content)) return content.map(markupOf).join("");
  if (content === null || content === undefined || typeof content === "boolean") return "";
  return String(content).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? "");
}
