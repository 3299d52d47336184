import type { Failure } from "@slipway/client";
import type { ApiSettings } from "../../conventions/api-settings.js";
import type { User } from "../../conventions/request-info.js";
import type { Claim } from "../../kinds/kind.js";
import type { CrdRef } from "../catalog.js";
import type { Header } from "../stored-object.js";
import type { Subresource } from "../subresources.js";

export type { Subresource };

export type Encoding = "json" | "yaml" | "protobuf";

export type PatchType = "merge" | "json" | "strategic";

export type Body = string | Uint8Array;

/** As the API spells them, before any check. */
export type DeleteParameters = {
  dryRun?: string[];
  gracePeriodSeconds?: number;
  orphanDependents?: boolean;
  propagationPolicy?: string;
  preconditions?: { uid?: string; resourceVersion?: string };
};

type Common = Readonly<{
  namespace: string;
  /** "" on the create of an object, whose name is in the body. */
  name: string;
  body: Body;
}>;

export type EditOptions = Readonly<{
  manager: string;
  /** The client named none, so the manager was taken from its user agent. */
  isManagerImplied?: boolean;
  subresource?: Subresource;
  dryRun?: boolean;
  /** What to do about unknown and repeated fields. `Warn` by default. */
  fieldValidation?: "Strict" | "Warn" | "Ignore";
  /** The body comes from `JSON.stringify`, so it need not be scanned for repeated keys. */
  isSerialized?: boolean;
}>;

export type EditAction = Readonly<
  | { verb: "create" | "replace"; encoding: Encoding }
  | { verb: "patch"; type: PatchType }
  | { verb: "apply"; force?: boolean }
>;

export type EditRequest = Common & EditOptions & EditAction;

/** A body, if there is one, takes the place of the parameters. */
export type DeleteRequest = Common &
  Readonly<{ verb: "delete"; encoding: Encoding; parameters: DeleteParameters }>;

/** Stores an object from another cluster as it is, unchecked. No client can ask for this. */
type RestoreRequest = Common & Readonly<{ verb: "restore" }>;

/** The server's own merge patch of the object at `revision`: unchecked, and owned by no manager. */
export type AmendRequest = Common & Readonly<{ verb: "amend"; revision: number; dryRun?: boolean }>;

/** Assigns a Pod to a Node. The body is a Binding that has been decoded and admitted. */
export type BindRequest = Common & Readonly<{ verb: "bind"; dryRun?: boolean }>;

export type WriteRequest =
  EditRequest | DeleteRequest | RestoreRequest | AmendRequest | BindRequest;

export type KindRef = Readonly<{ group: string; version: string; kind: string; crd?: CrdRef }>;

/** Why nothing new may be created where a request points. */
export type Obstacle = "namespace-missing" | "namespace-terminating" | "crd-terminating";

/** A request with everything impure that it needs, so that running it again is harmless. */
export type WriteTask<Request extends WriteRequest = WriteRequest> = Readonly<{
  kind: KindRef;
  request: Request;
  live: string | undefined;
  /** Whether `live` was stored in another version, or under an earlier form of its CRD. */
  needsConversion: boolean;
  obstacle: Obstacle | undefined;
  now: number;
  /** Sent only if they are not the defaults. */
  settings?: ApiSettings;
  /** For a new object. It also seeds generated names and addresses. */
  uid: string;
  /** Sent only if there is no `live` object. */
  user?: User;
  /** Claims to avoid. They are sent only once an allocated cluster IP or node port has collided. */
  taken?: string[];
  /** The object as an earlier task staged it and webhooks left it. Only settling remains. */
  staged?: string;
  /** Leave the draft in the request's version, for a conversion webhook. */
  keepsVersion?: boolean;
}>;

export type Draft = Readonly<{ header: Header; json: string; claims: Claim[] }>;

export type Decision = Readonly<{
  /** The object as the request leaves it. Absent if that is how it was. */
  draft?: Draft;
  /** `finalize` removes the object without storing the draft, which only the caller sees. */
  action: "none" | "put" | "remove" | "put-then-remove" | "finalize";
  dryRun?: boolean;
  /** The name came from `generateName`, so a collision is a reason to try again. */
  hasGeneratedName?: boolean;
  /** The version that a dry run of a create stated, and is answered with. */
  statedRevision?: number;
  /** What was created on a subresource, as admission left it. */
  actionBody?: string;
  /** Answer with a `Status` rather than the object. */
  repliesWithStatus?: boolean;
}>;

export type WriteOutcome = (Decision | { failure: Failure }) & { warnings: string[] };
