import { dirname, resolve } from "node:path";
import { getOwn, isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { type ConnectionError, invalidKubeconfig } from "../connection.js";

/**
 * A map in a kubeconfig, whose fields are read by type. Nothing is coerced, since `namespace: 010`
 * and `namespace: no` are not the text that they look like. No message quotes a value.
 */
export class Section {
  readonly fields: JsonObject;
  readonly #file: string;
  readonly #title: string;

  constructor(file: string, title: string, fields: JsonObject) {
    this.#file = file;
    this.#title = title;
    this.fields = fields;
  }

  /** `problem` goes on from the section's title: `needs a server.` */
  invalid(problem: string): ConnectionError {
    return invalidKubeconfig(`${this.#file}: ${this.#title} ${problem}`);
  }

  /** Undefined if it is empty. */
  text(field: string): string | undefined {
    return this.#read(field, isText, "text. Put it in quotes") || undefined;
  }

  flag(field: string): boolean {
    const isFlag = (value: JsonValue) => typeof value === "boolean";
    return this.#read(field, isFlag, "true or false, with no quotes") ?? false;
  }

  texts(field: string): string[] {
    return this.#read(field, isListOf(isText), "a list of texts. Put each in quotes") ?? [];
  }

  section(field: string, title = this.#title): Section | undefined {
    const fields = this.#read(field, isJsonObject, "a map");
    return fields && new Section(this.#file, title, fields);
  }

  sections(field: string): Section[] {
    const items = this.#read(field, isListOf(isJsonObject), "a list of maps") ?? [];
    return items.map((fields) => new Section(this.#file, `an item of ${field}`, fields));
  }

  /** Paths are relative to the kubeconfig's file. */
  path(field: string): string | undefined {
    const relative = this.text(field);
    return relative && resolve(dirname(this.#file), relative);
  }

  #read<T extends JsonValue>(
    field: string,
    isExpected: (value: JsonValue) => value is T,
    expected: string,
  ): T | undefined {
    const value = getOwn(this.fields, field) ?? undefined;
    if (value === undefined || isExpected(value)) return value;
    throw this.invalid(`needs its ${field} to be ${expected}.`);
  }
}

function isText(value: JsonValue): value is string {
  return typeof value === "string";
}

function isListOf<T extends JsonValue>(isItem: (value: JsonValue) => value is T) {
  return (value: JsonValue): value is T[] => Array.isArray(value) && value.every(isItem);
}
