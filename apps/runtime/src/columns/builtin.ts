import type { KubeObject } from "@slipway/client";
import { date, type Layouts, layout, NAME, type Typed } from "./cells.js";
import { CLUSTER_LAYOUTS } from "./cluster.js";
import { NETWORK_LAYOUTS } from "./network.js";
import { STORAGE_LAYOUTS } from "./storage.js";
import type { Table } from "./table.js";
import { WORKLOAD_LAYOUTS } from "./workloads.js";

const LAYOUTS: Layouts = {
  ...WORKLOAD_LAYOUTS,
  ...NETWORK_LAYOUTS,
  ...STORAGE_LAYOUTS,
  ...CLUSTER_LAYOUTS,
};

const PLAIN = layout<Typed>(
  NAME,
  date("Created At", ({ metadata }) => metadata.creationTimestamp ?? ""),
);

/** Columns read the stored version, so that every version of a kind shows the same cells. */
export function builtinTable(kind: string, toStored: (object: KubeObject) => KubeObject): Table {
  const { columns, conditions } = LAYOUTS[kind] ?? PLAIN;
  return {
    columns: columns.map(({ definition }) => definition),
    row(object, now) {
      const stored = toStored(object);
      const cells = columns.map(({ cell }) => cell(stored, now));
      const found = conditions?.(stored);
      return found ? { cells, conditions: found } : { cells };
    },
  };
}
