import type { JsonValue } from "@slipway/core";

/** A node of a CRD's structural schema. Only the keywords that this package reads are named. */
export type OpenApiSchema = {
  type?: string;
  nullable?: boolean;
  default?: JsonValue;
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema;
  items?: OpenApiSchema;
  required?: string[];
  [keyword: string]: unknown;
};
