export {
  ApiError,
  type Failure,
  hasReason,
  type StatusCause,
  type StatusDetails,
} from "./api-error.js";
export type {
  ApplyOptions,
  CallOptions,
  Cluster,
  DeleteCollectionOptions,
  DeleteOptions,
  Discovery,
  ListOptions,
  LogOptions,
  ObjectList,
  ObjectRef,
  PageOptions,
  Patch,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "./cluster.js";
export { type ConnectOptions, connect, type RemoteCluster } from "./connect.js";
export { ConnectionError, type Impersonation } from "./connection.js";
export type { Fields, Input, Kind, ObjectOf } from "./kind.js";
export {
  type Condition,
  conditionOf,
  type KubeObject,
  keyOf,
  type ManagedFieldsEntry,
  nameOf,
  type ObjectHead,
  type ObjectMeta,
  type ObjectName,
  type OwnerReference,
  type Stored,
  timestamp,
} from "./object.js";
export {
  apiVersionOf,
  type DiscoveredResource,
  type Resource,
  splitApiVersion,
} from "./resource.js";
export { scaleOf } from "./scale.js";
