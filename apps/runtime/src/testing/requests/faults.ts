import { STATUS_CODES } from "node:http";
import { ApiError } from "@slipway/client";
import type { RequestInfo } from "../../conventions/request-info.js";
import {
  badUsage,
  checkFields,
  DURATION,
  type Duration,
  FLAG,
  oneOf,
  TEXT,
  wholeNumber,
} from "../checks.js";

const VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

/** Which requests a fault applies to. A field that is left out matches all. */
export interface RequestMatch {
  /** As in RBAC. An apply is a `patch`, and a replace an `update`. */
  readonly verb?:
    | "get"
    | "list"
    | "watch"
    | "create"
    | "update"
    | "patch"
    | "delete"
    | "deletecollection";
  /** The plural, with or without its group: `deployments` or `deployments.apps`. */
  readonly resource?: string;
  /** `""` is the object itself. */
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly user?: string;
}

export interface Fault {
  /** Refuses the request with this status code. Nothing is written. */
  readonly code?: number;
  /** Keeps the request waiting first, on the control plane's clock. */
  readonly delay?: Duration;
  /** Serves the request, and breaks the connection in place of the reply. */
  readonly loseReply?: boolean;
  /**
   * Affects the watches that are open, or else the next to open. `hold` keeps their events back, and
   * those of new watches too, until the fault is removed. `expire` makes their clients list again.
   */
  readonly watch?: "hold" | "drop" | "expire";
  /** How many requests it affects. Default: 1. `Infinity` lasts until it is removed. */
  readonly times?: number;
}

export interface InjectedFault {
  /** How many requests or watches it has affected. */
  readonly met: number;
  /** Ends the fault, and lets held events go. */
  remove(): void;
}

/** Where Kubernetes' reason is not the code's name in HTTP. */
const REASONS: Readonly<Record<number, string>> = {
  410: "Expired",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  500: "InternalError",
  504: "Timeout",
};

export function checkFault(match: RequestMatch, fault: Fault): void {
  const names = { resource: TEXT, subresource: TEXT, namespace: TEXT, name: TEXT, user: TEXT };
  checkFields(match, "match", { verb: oneOf(...VERBS), ...names });
  checkFields(fault, "fault", {
    code: wholeNumber(400, 599),
    delay: DURATION,
    loseReply: FLAG,
    watch: oneOf("hold", "drop", "expire"),
    times: wholeNumber(1),
  });
  const { code, delay, loseReply, watch, times } = fault;
  const isForRequests = code !== undefined || delay !== undefined || loseReply;
  if (!isForRequests && !watch) throw badUsage("A fault needs code, delay, loseReply or watch.");
  if (code && loseReply) throw badUsage("A fault can have code or loseReply, but not both.");
  if (watch && (isForRequests || times || (match.verb ?? "watch") !== "watch")) {
    throw badUsage("A fault with watch takes no other field, and no other verb.");
  }
}

export function matches({ resource, user, ...rest }: RequestMatch, info: RequestInfo): boolean {
  const spellings = [undefined, info.resource, `${info.resource}.${info.group}`];
  const isAsWanted = ([field, wanted]: [string, unknown]) =>
    wanted === undefined || wanted === info[field as keyof typeof rest];
  return (
    spellings.includes(resource) &&
    (user ?? info.user.username) === info.user.username &&
    Object.entries(rest).every(isAsWanted)
  );
}

export function injectedError(
  code: number,
  { verb, group, resource, name }: RequestInfo,
): ApiError {
  const usual = REASONS[code] ?? STATUS_CODES[code]?.replaceAll(" ", "") ?? "";
  const reason = code === 409 && verb === "create" ? "AlreadyExists" : usual;
  const message = `injected fault: ${code} for ${verb} ${resource} ${name}`.trim();
  return new ApiError({ code, reason, message, details: { group, kind: resource, name } });
}
