// OpenAPI v2 in the messages of gnostic's OpenAPIv2.proto, which is how Go's clients ask for it.
import type { JsonObject, JsonValue } from "@slipway/core";
import { PbfWriter } from "pbf";

/** Writes a value as the field with this number. */
type Encode = (writer: PbfWriter, field: number, value: JsonValue) => void;

/** By JSON key. The key `x-` stands for every vendor extension. */
type Fields = Readonly<Record<string, readonly [field: number, encode: Encode]>>;

const text: Encode = (writer, field, value) => writer.writeStringField(field, value as string);
const flag: Encode = (writer, field, value) => writer.writeBooleanField(field, value as boolean);
const double: Encode = (writer, field, value) => writer.writeDoubleField(field, value as number);
const integer: Encode = (writer, field, value) => writer.writeVarintField(field, value as number);

function nested(write: (writer: PbfWriter, value: JsonValue) => void): Encode {
  return (writer, field, value) => writer.writeMessage(field, () => write(writer, value), value);
}

/** A message with one field set, as a `oneof` is. */
function wrapped(inner: number, encode: Encode): Encode {
  return nested((writer, value) => encode(writer, inner, value));
}

function repeated(encode: Encode): Encode {
  return (writer, field, values) => {
    for (const value of values as JsonValue[]) encode(writer, field, value);
  };
}

/** Takes a `[name, value]` pair. */
function named(encode: Encode): Encode {
  return nested((writer, pair) => {
    const [name, value] = pair as [string, JsonValue];
    text(writer, 1, name);
    encode(writer, 2, value);
  });
}

/** A message whose field `inner` holds the entries of an object. */
function map(inner: number, encode: Encode): Encode {
  const entries = repeated(named(encode));
  return nested((writer, value) => entries(writer, inner, Object.entries(value as JsonObject)));
}

function writeFields(writer: PbfWriter, fields: Fields, object: JsonObject): void {
  for (const [key, value] of Object.entries(object)) {
    const isExtension = key.startsWith("x-");
    const row = fields[isExtension ? "x-" : key];
    if (row && value !== undefined) row[1](writer, row[0], isExtension ? [key, value] : value);
  }
}

function message(fields: Fields): Encode {
  return nested((writer, value) => writeFields(writer, fields, value as JsonObject));
}

/** Free-form values travel as YAML. That is JSON, once what YAML forbids or folds is escaped. */
const any = wrapped(2, (writer, field, value) => {
  const escaped = (it: string) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  text(
    writer,
    field,
    JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped),
  );
});
const extension = named(any);

const schema: Encode = nested((writer, value) => writeFields(writer, SCHEMA, value as JsonObject));
const schemaOrFlag = nested((writer, value) => {
  if (typeof value === "boolean") flag(writer, 2, value);
  else schema(writer, 1, value);
});

const SCHEMA: Fields = {
  $ref: [1, text],
  format: [2, text],
  title: [3, text],
  description: [4, text],
  multipleOf: [6, double],
  maximum: [7, double],
  exclusiveMaximum: [8, flag],
  minimum: [9, double],
  exclusiveMinimum: [10, flag],
  maxLength: [11, integer],
  minLength: [12, integer],
  pattern: [13, text],
  maxItems: [14, integer],
  minItems: [15, integer],
  uniqueItems: [16, flag],
  maxProperties: [17, integer],
  minProperties: [18, integer],
  required: [19, repeated(text)],
  enum: [20, repeated(any)],
  additionalProperties: [21, schemaOrFlag],
  type: [22, wrapped(1, text)],
  items: [23, wrapped(1, schema)],
  properties: [25, map(1, schema)],
  externalDocs: [29, message({ description: [1, text], url: [2, text] })],
  example: [30, any],
  "x-": [31, extension],
};

const NON_BODY: Fields = { required: [1, flag], in: [2, text], name: [4, text] };

/** By where the parameter goes: its field in `Parameter`, and its message. */
const PARAMETERS = {
  body: [1, message({ name: [2, text], in: [3, text], required: [4, flag], schema: [5, schema] })],
  query: [2, wrapped(3, message({ ...NON_BODY, type: [6, text], uniqueItems: [20, flag] }))],
  path: [2, wrapped(4, message({ ...NON_BODY, type: [5, text], uniqueItems: [19, flag] }))],
} as const;

const parameter = nested((writer, value) => {
  const [field, encode] = PARAMETERS[(value as JsonObject).in as keyof typeof PARAMETERS];
  encode(writer, field, value);
});
const parameters = repeated(wrapped(1, parameter));
const response = message({ description: [1, text], schema: [2, wrapped(1, schema)] });

const operation = message({
  operationId: [5, text],
  produces: [6, repeated(text)],
  consumes: [7, repeated(text)],
  parameters: [8, parameters],
  responses: [9, map(1, wrapped(1, response))],
  "x-": [13, extension],
});

const pathItem = message({
  get: [2, operation],
  put: [3, operation],
  post: [4, operation],
  delete: [5, operation],
  patch: [8, operation],
  parameters: [9, parameters],
});

const DOCUMENT: Fields = {
  swagger: [1, text],
  info: [2, message({ title: [1, text], version: [2, text] })],
  paths: [8, map(2, pathItem)],
  definitions: [9, map(1, schema)],
};

export function encodeOpenApiV2(document: JsonObject): Uint8Array {
  const writer = new PbfWriter();
  writeFields(writer, DOCUMENT, document);
  return writer.finish();
}
