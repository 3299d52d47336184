import { isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import {
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { MAX_BODY_BYTES, MAX_DEPTH } from "../../conventions/limits.js";
import { lineCounter, type Parsed, parse, YamlError } from "./events.js";
import { keyText, resolvePlain } from "./scalars.js";

/** Something that kubectl would lose or garble without a word. */
export type YamlNotice = Readonly<{
  type: "duplicate-key" | "changed-key" | "rounded-integer" | "merge-overwrites";
  line: number;
  /** The key or number as it was written. */
  text: string;
}>;

export type YamlDocument = Readonly<{ value: JsonValue; line: number; notices: YamlNotice[] }>;

/** What aliases may add to one text, in characters: more than a whole object could hold. */
const MAX_ALIAS_GROWTH = 2 * MAX_BODY_BYTES;
/** Charged for each value besides its text, for the memory that it takes. */
const VALUE_WEIGHT = 8;

/** Reads each document as kubectl would. Throws a `YamlError`. */
export function readYaml(text: string, maxDepth = MAX_DEPTH): YamlDocument[] {
  return new Reader(parse(text, maxDepth)).documents();
}

type Anchored = Readonly<{ value: JsonValue; weight: number; height: number }>;

class Reader {
  readonly #source: string;
  readonly #events: Event[];
  readonly #lineAt: (offset: number) => number;
  readonly #anchors = new Map<string, Anchored>();
  #notices: YamlNotice[] = [];
  #next = 0;
  /** The latest offset seen. Empty scalars have none of their own. */
  #offset = 0;
  #weight = 0;
  #aliasWeight = 0;
  #deepest = 0;

  constructor({ source, events }: Parsed) {
    this.#source = source;
    this.#events = events;
    this.#lineAt = lineCounter(source);
  }

  documents(): YamlDocument[] {
    const documents: YamlDocument[] = [];
    while (this.#take()?.type === EVENT_ID.DOCUMENT) {
      this.#anchors.clear();
      this.#notices = [];
      const line = this.#lineAt(Math.max(this.#offset, offsetOf(this.#events[this.#next])));
      const value = this.#atEnd() ? null : this.#value(0);
      this.#take();
      documents.push({ value, line, notices: this.#notices });
    }
    return documents;
  }

  #take(): Event | undefined {
    const event = this.#events[this.#next++];
    this.#offset = Math.max(this.#offset, offsetOf(event));
    return event;
  }

  #atEnd(): boolean {
    return this.#events[this.#next]?.type === EVENT_ID.POP;
  }

  #value(depth: number): JsonValue {
    const event = this.#take() as Exclude<Event, { type: 1 | 6 }>;
    const anchor =
      event.anchorStart < 0 ? "" : this.#source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor, depth);

    const weightBefore = this.#weight;
    const deepestBefore = this.#deepest;
    this.#deepest = depth;
    const value = this.#content(event, depth);
    this.#weight += VALUE_WEIGHT + (typeof value === "string" ? value.length : 0);
    if (anchor !== "") {
      const weight = this.#weight - weightBefore;
      this.#anchors.set(anchor, { value, weight, height: this.#deepest - depth });
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return value;
  }

  #content(event: ScalarEvent | SequenceEvent | MappingEvent, depth: number): JsonValue {
    if (event.type === EVENT_ID.MAPPING) return this.#mapping(depth + 1);
    if (event.type === EVENT_ID.SEQUENCE) return this.#sequence(depth + 1);
    const scalar = this.#scalar(event);
    if (typeof scalar !== "bigint") return scalar;
    this.#notice("rounded-integer", String(scalar));
    return Number(scalar);
  }

  #alias(name: string, depth: number): JsonValue {
    const anchored = this.#anchors.get(name);
    if (!anchored) {
      this.#fail(
        "this alias has no anchor above it in its document. Quote text that starts with *",
      );
    }
    this.#weight += anchored.weight;
    this.#aliasWeight += anchored.weight;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#aliasWeight > MAX_ALIAS_GROWTH) {
      this.#fail(`aliases expand to more than ${MAX_ALIAS_GROWTH} characters. Use fewer of them`);
    }
    if (this.#deepest > MAX_DEPTH) this.#fail(`aliases nest more than ${MAX_DEPTH} levels deep`);
    return structuredClone(anchored.value);
  }

  #scalar(event: ScalarEvent): JsonValue | bigint {
    const text = getScalarValue(this.#source, event);
    const tag = event.tagStart < 0 ? "" : this.#source.slice(event.tagStart, event.tagEnd);
    if (tag === "!!binary") return this.#binary(text);
    const isTyped = /^!!(int|float|bool|null)$/.test(tag);
    if (!isTyped && (tag !== "" || event.style !== SCALAR_STYLE.PLAIN)) return text;
    const value = resolvePlain(text);
    if (isTyped && typeof value === "string") this.#fail(`this value is not a ${tag}`);
    if (Number.isNaN(value)) this.#fail(`JSON has no number ${text}. Quote it if it is text`);
    return value;
  }

  #binary(base64: string): string {
    try {
      const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      this.#fail(
        "this !!binary value is not UTF-8 text in base64. Drop the tag to keep the base64",
      );
    }
  }

  #sequence(depth: number): JsonValue[] {
    const items: JsonValue[] = [];
    while (!this.#atEnd()) items.push(this.#value(depth));
    this.#take();
    return items;
  }

  #mapping(depth: number): JsonObject {
    const map: JsonObject = {};
    /** Keys that came by `<<`. Writing one of those again is the point of a merge. */
    let inherited: Set<string> | undefined;
    while (!this.#atEnd()) {
      const key = this.#key(depth);
      if (key === undefined) {
        inherited ??= new Set();
        this.#merge(map, inherited, depth);
        continue;
      }
      if (Object.hasOwn(map, key) && !inherited?.delete(key)) this.#notice("duplicate-key", key);
      setOwn(map, key, this.#value(depth));
    }
    this.#take();
    return map;
  }

  /** Undefined for the merge key. */
  #key(depth: number): string | undefined {
    const event = this.#events[this.#next];
    const isPlain = event?.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN;
    const key = this.#value(depth);
    if (typeof key === "string") return isPlain && key === "<<" ? undefined : key;
    if (typeof key === "object") {
      this.#fail("a key must be text, not null, a list or a map. If this is a template, render it");
    }
    const text = keyText(key);
    const written = isPlain ? getScalarValue(this.#source, event) : text;
    if (written !== text) this.#notice("changed-key", written);
    return text;
  }

  /** As in kubectl, a merge overwrites the keys above it, and the first of several maps wins. */
  #merge(map: JsonObject, inherited: Set<string>, depth: number): void {
    const value = this.#value(depth);
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isJsonObject(source)) this.#fail("<< takes a map or a list of maps");
      for (const [key, item] of Object.entries(source)) {
        if (Object.hasOwn(map, key) && !inherited.has(key)) this.#notice("merge-overwrites", key);
        inherited.add(key);
        setOwn(map, key, item);
      }
    }
  }

  #notice(type: YamlNotice["type"], text: string): void {
    this.#notices.push({ type, text, line: this.#lineAt(this.#offset) });
  }

  #fail(message: string): never {
    throw new YamlError(this.#lineAt(this.#offset), message);
  }
}

/** Where an event's text starts, or -1 if it has none. */
export function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && "start" in event ? event.start : -1;
}
