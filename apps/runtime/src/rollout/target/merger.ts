import type { KubeObject, Resource } from "@slipway/client";
import type { Pool, Tasks } from "../../pool/pool.js";
import type { Fault } from "../merge/check.js";
import type { Difference } from "../merge/compare.js";
import type { Forecast, ForecastRules } from "../merge/forecast.js";
import type { Ownership } from "../merge/merge.js";
import type * as tasks from "../tasks.js";
import type { SchemaSources } from "./schema-sources.js";

type Pair = Readonly<{ config: KubeObject; live: KubeObject }>;

/** Merges in the pool, with the schemas that the target has. */
export class Merger {
  readonly #tasks: Tasks<typeof tasks>;
  readonly #schemas: SchemaSources;

  constructor(pool: Pool, schemas: SchemaSources) {
    this.#tasks = pool.tasks("rollout");
    this.#schemas = schemas;
  }

  async check(resource: Resource | undefined, object: KubeObject): Promise<Fault[]> {
    const config = JSON.stringify(object);
    const schema = resource && (await this.#schemas.of(resource));
    return this.#tasks("check", { config, schema }, config.length);
  }

  async forecast(resource: Resource, pair: Pair, rules: ForecastRules): Promise<Forecast> {
    const input = await this.#inputOf(resource, pair);
    return this.#tasks("forecast", { ...input, ...rules }, input.live.length);
  }

  async compare(
    resource: Resource,
    states: Pair & { after?: KubeObject },
    ownership: Ownership,
  ): Promise<Difference> {
    const input = await this.#inputOf(resource, states);
    const after = states.after && JSON.stringify(states.after);
    return this.#tasks("compare", { ...input, ...ownership, after }, input.live.length);
  }

  async #inputOf(resource: Resource, { config, live }: Pair) {
    const schema = await this.#schemas.of(resource);
    return { config: JSON.stringify(config), live: JSON.stringify(live), schema };
  }
}
