import {
  type Cluster,
  hasReason,
  type KubeObject,
  type ListOptions,
  type Resource,
} from "@slipway/client";
import { Event, Pod, ReplicaSet } from "@slipway/client/kinds";
import type { Clock } from "@slipway/core";
import { truncated } from "../../../conventions/text.js";
import { briefly } from "../briefly.js";
import { type Finding, ownsPods } from "./findings.js";
import { type Survey, selectorCovering, surveyOf } from "./survey.js";

const LIST_LIMIT_MS = 10_000;
const LOG_LIMIT_MS = 2000;
const LOG_LINES = 10;
const LOG_BYTES = 256 * 1024;
const MAX_LINE_LENGTH = 500;

export type EvidenceContext = Readonly<{ cluster: Cluster; clock: Clock; signal: AbortSignal }>;

/** Reads what may explain a wait. It never rejects, and never asks again for what it was refused. */
export class Evidence {
  readonly #context: EvidenceContext;
  /** Each is `namespace/resource`. */
  readonly #refused = new Set<string>();
  /** Requests sent so far, by which callers pace themselves. */
  requests = 0;

  constructor(context: EvidenceContext) {
    this.#context = context;
  }

  /** At most three lists, however many the objects, which must all be in `namespace`. */
  async survey(namespace: string, objects: readonly KubeObject[]): Promise<Survey> {
    const list = async (resource: Resource, options: ListOptions) => {
      const read = (signal: AbortSignal) =>
        this.#context.cluster.list(resource, { ...options, namespace, signal });
      return (await this.#try(`${namespace}/${resource.plural}`, LIST_LIMIT_MS, read))?.items ?? [];
    };
    const childrenOf = (owners: KubeObject[], resource: Resource) =>
      owners.length > 0 ? list(resource, { labelSelector: selectorCovering(owners) }) : [];
    const workloads = objects.filter(ownsPods);
    const deployments = workloads.filter(({ kind }) => kind === "Deployment");
    const [pods, replicaSets, warnings] = await Promise.all([
      childrenOf(workloads, Pod),
      childrenOf(deployments, ReplicaSet),
      list(Event, { fieldSelector: "type=Warning" }),
    ]);
    return surveyOf([...pods, ...replicaSets], warnings);
  }

  /** Undefined if there are none, or none that may be read. */
  async lastLines(namespace: string, crash: NonNullable<Finding["crash"]>) {
    const { pod: name, container, previous } = crash;
    const options = { container, previous, tailLines: LOG_LINES, limitBytes: LOG_BYTES };
    const text = await this.#try(`${namespace}/pods/log`, LOG_LIMIT_MS, (signal) =>
      this.#context.cluster.logs({ namespace, name }, { ...options, signal }),
    );
    if (!text?.trim()) return undefined;
    const lines = text.trimEnd().split(/\r?\n/).slice(-LOG_LINES);
    return lines.map((line) => truncated(line, MAX_LINE_LENGTH));
  }

  async #try<Result>(
    what: string,
    limitMs: number,
    read: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result | undefined> {
    if (this.#refused.has(what)) return undefined;
    this.requests++;
    try {
      return await briefly(limitMs, this.#context, read);
    } catch (error) {
      if (hasReason(error, "Forbidden")) this.#refused.add(what);
      return undefined;
    }
  }
}
