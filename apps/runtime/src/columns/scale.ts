import { valueAt } from "../conventions/value-at.js";
import { since } from "./cells.js";
import type { Table } from "./table.js";

const COLUMNS = { Name: "string", Desired: "integer", Available: "integer", Age: "string" };

export const SCALE_TABLE: Table = {
  columns: Object.entries(COLUMNS).map(([name, type]) => {
    return { name, type, format: "", description: "", priority: 0 };
  }),
  row(scale, now) {
    const { name = "", creationTimestamp } = scale.metadata;
    const counts = ["spec", "status"].map((part) => valueAt(scale, part, "replicas") ?? 0);
    return { cells: [name, ...counts, since(creationTimestamp, now)] };
  },
};
