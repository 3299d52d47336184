export { DependencyCycleError, TasksFailedError } from "./errors.js";
export { DependencyGraph } from "./graph.js";
export {
  type GroupKind,
  type ManifestRef,
  type Resource,
  type ResourceRef,
  type ResourceState,
  type ResourceTree,
  ResourceTreeBuilder,
  type ResourceTreeDump,
} from "./resource-tree.js";
export type { RunOptions, Task, TaskContext } from "./run.js";
export type { Blocker, Schedule, Status } from "./schedule.js";
export type { GraphEdge, GraphNode, GraphOptions } from "./structure.js";
export type { Milestone } from "./vertex.js";
