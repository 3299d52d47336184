import {
  apiVersionOf,
  type CallOptions,
  type Cluster,
  type KubeObject,
  type Resource,
  splitApiVersion,
} from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { SlipwayError } from "@slipway/core";
import { isCrd, qualified } from "../../conventions/resources.js";
import { valueAt } from "../../conventions/value-at.js";
import { listAt, textAt } from "../objects/fields.js";

const versioned = (apiVersion: string, kind: string): string => `${apiVersion} ${kind}`;

/** The kinds that the target serves, and those that the input's CRDs will add. */
export class Catalog {
  readonly #cluster: Cluster;
  readonly #calls: CallOptions;
  readonly #planned = new Map<string, Resource>();
  /** Each resource under its version and kind, and the preferred one also under its kind alone. */
  #served = new Map<string, Resource>();
  #failures: ReadonlyMap<string, string> = new Map();
  #refreshing: Promise<void> | undefined;

  constructor(cluster: Cluster, calls: CallOptions) {
    this.#cluster = cluster;
    this.#calls = calls;
  }

  /** Asks the target. Callers that come while it answers share the answer. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#discover().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  /** Takes note of the CRDs among these objects. */
  expect(objects: readonly KubeObject[]): void {
    for (const crd of objects.filter(isCrd)) {
      if (crd.apiVersion !== apiVersionOf(CustomResourceDefinition)) continue;
      const kind = textAt(crd, "spec", "names", "kind");
      const plural = textAt(crd, "spec", "names", "plural");
      const group = textAt(crd, "spec", "group");
      const namespaced = textAt(crd, "spec", "scope") !== "Cluster";
      for (const entry of listAt(crd, "spec", "versions")) {
        if (valueAt(entry, "served") !== true) continue;
        const resource = { group, version: textAt(entry, "name"), kind, plural, namespaced };
        this.#planned.set(versioned(apiVersionOf(resource), kind), resource);
      }
    }
  }

  find(apiVersion: string, kind: string): Resource | undefined {
    return this.#served.get(versioned(apiVersion, kind));
  }

  findPlanned(apiVersion: string, kind: string): Resource | undefined {
    return this.#planned.get(versioned(apiVersion, kind));
  }

  findPreferred(group: string, kind: string): Resource | undefined {
    return this.#served.get(qualified(kind, group));
  }

  /** The kind in this API version or, if that is not served, in the preferred one. */
  findInAnyVersion({ apiVersion, kind }: Pick<KubeObject, "apiVersion" | "kind">) {
    return (
      this.find(apiVersion, kind) ?? this.findPreferred(splitApiVersion(apiVersion).group, kind)
    );
  }

  /** Why nothing can be said of a kind that was not found in this API group, if that is so. */
  doubtAbout(group: string): string | undefined {
    const failure = [...this.#failures].find(([it]) => splitApiVersion(it).group === group);
    return failure && `the target could not list the kinds of ${failure[0]}: ${failure[1]}`;
  }

  unknownKind(apiVersion: string, kind: string): SlipwayError {
    const { group } = splitApiVersion(apiVersion);
    const other = this.findPreferred(group, kind);
    const advice = other
      ? `It has that kind in ${apiVersionOf(other)}`
      : "Check the spelling, or add its CRD to the input";
    const absence = `the target has no kind ${kind} in ${apiVersion}. ${advice}`;
    return new SlipwayError("UNKNOWN_KIND", this.doubtAbout(group) ?? absence);
  }

  async #discover(): Promise<void> {
    const { resources, failures } = await this.#cluster.discover(this.#calls);
    this.#failures = failures;
    this.#served = new Map();
    for (const resource of resources.toReversed()) {
      this.#served.set(versioned(apiVersionOf(resource), resource.kind), resource);
      this.#served.set(qualified(resource.kind, resource.group), resource);
    }
  }
}
