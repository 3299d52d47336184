/** Why one object goes after another. Plans show it. */
export type EdgeReason =
  | "depends-on"
  | "namespace"
  | "definition"
  | "role"
  | "reference"
  | "capacity"
  | "backend"
  | "webhook";

export type Edge<M> = Readonly<{ dependent: M; prerequisite: M; reason: EdgeReason }>;
