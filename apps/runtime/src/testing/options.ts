import type { Controller, LogEntry } from "@slipway/controller";
import { checkServices } from "../admission/webhooks/transport.js";
import { MAX_NODES } from "../control-plane/node-count.js";
import type { PodsOption } from "../controllers/nodes/options.js";
import {
  badUsage,
  checkFields,
  type Expectation,
  FLAG,
  FUNCTION,
  SIGNAL,
  TEXT,
  wholeNumber,
} from "./checks.js";

/** The path of a file or folder of manifests, or one Kubernetes object. */
export type ManifestSource = string | URL | object;

export interface ControlPlaneOptions {
  /** A state folder to keep the objects in. By default they are in memory, and nothing is written. */
  readonly state?: string;
  /** Mark workloads ready, though nothing runs. Default: false. */
  readonly simulate?: boolean;
  /** Also run Kubernetes' controllers, a scheduler and this many simulated Nodes. It replaces `simulate`. */
  readonly nodes?: number;
  /** With `nodes`, chooses what becomes of each Pod. */
  readonly pods?: PodsOption;
  /** Installed, and run in this process under their generated role, with their webhooks. */
  readonly controllers?: readonly Controller[];
  /** Hears the log of `controllers`. By default their warnings and errors go to stderr. */
  readonly log?: (entry: LogEntry) => void;
  /** Time stands still but for `advance`. It starts now, or at the given date. */
  readonly virtualTime?: boolean | Date;
  /** Makes uids, generated names and jitter the same in every run. */
  readonly seed?: string | number;
  /** Applied in dependency order, with their CRDs established, before the start resolves. */
  readonly manifests?: string | URL | readonly ManifestSource[];
  /** Where webhooks behind Services listen on loopback: `{ "namespace/name": port }`. */
  readonly services?: Readonly<Record<string, number>>;
  /** Abandons the start. It has no effect afterwards. */
  readonly signal?: AbortSignal;
}

/** What reads it says what is wrong with it. */
const CHECKED_LATER: Expectation = ["given", () => true];

const EXPECTED: Readonly<Record<keyof ControlPlaneOptions, Expectation>> = {
  state: TEXT,
  simulate: FLAG,
  nodes: wholeNumber(0, MAX_NODES),
  pods: FUNCTION,
  controllers: ["a list of controllers", Array.isArray],
  log: FUNCTION,
  virtualTime: [
    "true, false or a Date",
    (value) => typeof value === "boolean" || Number.isFinite(Object(value).getTime?.()),
  ],
  seed: ["text or a number", (value) => typeof value === "string" || typeof value === "number"],
  manifests: CHECKED_LATER,
  services: CHECKED_LATER,
  signal: SIGNAL,
};

export function checkOptions(options: ControlPlaneOptions, path: string): void {
  checkFields(options, path, EXPECTED);
  const { state, nodes, pods, services = {} } = options;
  if (state === "") throw badUsage("state is empty. Name a folder, or leave it out.");
  if (pods && nodes === undefined && state === undefined) throw badUsage("pods needs nodes.");
  checkServices(services);
}
