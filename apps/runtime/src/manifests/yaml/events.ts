import { SlipwayError } from "@slipway/core";
import { type Event, parseEvents, YAMLException } from "js-yaml";
import { MAX_DEPTH } from "../../conventions/limits.js";

export class YamlError extends SlipwayError<"INVALID_YAML"> {
  override readonly name = "YamlError";
  /** Counted from 1, within the text that was parsed. */
  readonly line: number;

  constructor(line: number, message: string) {
    super("INVALID_YAML", message);
    this.line = line;
  }
}

/** The events' offsets are into `source`, which has the input's lines but maybe not its columns. */
export type Parsed = Readonly<{ source: string; events: Event[] }>;

const UNDER_INDENTED = "deficient indentation";
const PADDING = " ".repeat(120);
/** How many characters may be parsed again for the sake of under-indented lines. */
const REPAIR_BUDGET = 20_000_000;

/**
 * kubectl lets a bracket or quote continue at any indentation, which the YAML standard does not.
 * Indentation means nothing there, so such a line is pushed to the right and the text parsed again.
 */
export function parse(text: string, maxDepth = MAX_DEPTH): Parsed {
  let source = text;
  let firstFault: YAMLException | undefined;
  let repairedLine = -1;
  for (let spent = 0; ; spent += source.length) {
    try {
      return { source, events: parseEvents(source, { maxDepth }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      firstFault ??= error;
      const { line = 0, position = 0 } = error.mark ?? {};
      const isRepairable = error.reason === UNDER_INDENTED && position < source.length;
      if (!isRepairable || line === repairedLine || spent > REPAIR_BUDGET) {
        const isLaterFault = !isRepairable && line > repairedLine + 1 && position < source.length;
        throw describe(isLaterFault ? error : firstFault);
      }
      const lineStart = source.lastIndexOf("\n", position - 1) + 1;
      source = source.slice(0, lineStart) + PADDING + source.slice(lineStart);
      repairedLine = line;
    }
  }
}

/** Leaves out the parser's snippet of the text, which may hold a Secret's value. */
function describe({ reason, mark }: YAMLException): YamlError {
  const message =
    reason === UNDER_INDENTED
      ? "a quote or bracket above is still open here. Close it, or indent this line further"
      : reason;
  return new YamlError((mark?.line ?? 0) + 1, message);
}

/** Returns a function from offsets to line numbers. It is quick when the offsets ascend. */
export function lineCounter(source: string): (offset: number) => number {
  let line = 1;
  let lineStart = 0;
  return (offset) => {
    if (offset < lineStart) [line, lineStart] = [1, 0];
    for (;;) {
      const end = source.indexOf("\n", lineStart);
      if (end === -1 || end >= offset) return line;
      line++;
      lineStart = end + 1;
    }
  };
}
