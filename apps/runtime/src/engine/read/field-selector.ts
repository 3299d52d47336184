import { getOwn } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import type { Endpoint } from "../catalog.js";
import type { Header } from "../stored-object.js";

export type FieldTerm = Readonly<{ field: string; value: string; isEqual: boolean }>;

const TERM = /(?:[^\\,]|\\.?)+/gs;
const PARTS = /^(.*?)(!=|==|=)(.*)$/s;
const ESCAPED_VALUE = /^(?:[^\\,=]|\\[\\,=])*$/;

/** Parses `a=b,c!=d`, in whose values a backslash escapes `\`, `,` and `=`. */
export function parseFieldSelector(text: string, { resource, crd }: Endpoint): FieldTerm[] {
  return (text.match(TERM) ?? []).map((term) => {
    const [, field = "", operator, value = ""] = PARTS.exec(term) ?? [];
    if (operator === undefined || !ESCAPED_VALUE.test(value)) {
      throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    }
    if (!isMetadata(field) && !resource.selectableFields.includes(field)) {
      if (crd || resource.selectableFields.length > 0) {
        throw badRequest(`field label not supported: ${field}`);
      }
      const known = 'only "metadata.name", "metadata.namespace"';
      throw badRequest(`${JSON.stringify(field)} is not a known field selector: ${known}`);
    }
    return { field, value: value.replace(/\\(.)/g, "$1"), isEqual: operator !== "!=" };
  });
}

/** These two read the same in every version. */
export function isMetadata(field: string): boolean {
  return field === "metadata.name" || field === "metadata.namespace";
}

export function matchesFields(object: Header, terms: readonly FieldTerm[]): boolean {
  return terms.every(({ field, value, isEqual }) => (fieldOf(object, field) === value) === isEqual);
}

function fieldOf({ name, namespace, fields = {} }: Header, field: string): string {
  if (field === "metadata.name") return name;
  if (field === "metadata.namespace") return namespace;
  return getOwn(fields, field) ?? "";
}
