import type { KubeObject } from "@slipway/client";
import type { JsonObject, JsonValue } from "@slipway/core";

export type TableColumn = {
  name: string;
  type: string;
  format: string;
  description: string;
  priority: number;
};

export type Table = Readonly<{
  columns: readonly TableColumn[];
  row(object: KubeObject, now: number): { cells: JsonValue[]; conditions?: JsonObject[] };
}>;
