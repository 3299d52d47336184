import type { Plan } from "../../rollout/plan/plan-data.js";
import { type Html, html } from "../page/html.js";
import { hueClass } from "../page/style.js";

/** Gives each field manager of a plan one colour for the whole page. */
export class Owners {
  readonly #indexes = new Map<string, number>();
  /** The manager that the plan applies as. */
  readonly self: string;

  constructor({ fieldManager }: Plan) {
    this.self = fieldManager;
    this.hue(fieldManager);
  }

  /** How many have been given a colour so far. */
  get count(): number {
    return this.#indexes.size;
  }

  hue(owner: string): string {
    const index = this.#indexes.get(owner) ?? this.#indexes.size;
    this.#indexes.set(owner, index);
    return hueClass(index);
  }

  badges(owners: readonly string[]): Html[] {
    return owners.map((owner) => html`<span class="badge ${this.hue(owner)}">${owner}</span> `);
  }
}
