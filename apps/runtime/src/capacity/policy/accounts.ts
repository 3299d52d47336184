import type { Interval, Timeline } from "@slipway/rle-alloc";
import type { Entry } from "../api/kinds.js";
import { only } from "../booking/amounts.js";
import { amountOf, bookedUse } from "../booking/supply.js";
import { countedWindows, narrowed, type PastUse } from "./past-use.js";
import { ANY_NAMESPACE, type Policy, type Team, teamOf } from "./policy.js";

/** What a team has held and has booked, of the resources that its share limits. */
export type Account = Team & Readonly<{ resources: readonly string[]; use: Timeline }>;

/** The account of each team, made up when it is first needed. */
export class Accounts {
  readonly #policy: Policy;
  readonly #past: PastUse;
  readonly #entries = new Map<string, Entry[]>();
  readonly #byTeam = new Map<string, Account>();
  readonly #byNamespace = new Map<string, Account | undefined>();

  constructor(policy: Policy, entries: Iterable<Entry>, past: PastUse) {
    this.#policy = policy;
    this.#past = past;
    for (const entry of entries) {
      const others = this.#entries.get(entry.namespace);
      if (others) others.push(entry);
      else this.#entries.set(entry.namespace, [entry]);
    }
  }

  /** Undefined for a namespace under no share. */
  of(namespace: string): Account | undefined {
    if (!this.#byNamespace.has(namespace)) {
      const team = teamOf(this.#policy, namespace);
      this.#byNamespace.set(namespace, team && (this.#byTeam.get(team.id) ?? this.#open(team)));
    }
    return this.#byNamespace.get(namespace);
  }

  /** Every team that a share names, and then each other that has held or booked anything. */
  all(): Account[] {
    const named = this.#policy.shares.flatMap(({ spec }) => spec.namespaces);
    const active = [...this.#entries.keys(), ...this.#past.namespaces].sort();
    const namespaces = [...named.filter((name) => name !== ANY_NAMESPACE), ...active];
    return [...new Set(namespaces.flatMap((namespace) => this.of(namespace) ?? []))];
  }

  count(change: "add" | "remove", entry: Entry, windows: readonly Interval[]): void {
    const account = this.of(entry.namespace);
    if (!account) return;
    const amount = only(amountOf(entry), account.resources);
    for (const window of windows) account.use[change](window, amount);
  }

  #open(team: Team): Account {
    const resources = Object.keys({ ...team.share.peak, ...team.share.average }).sort();
    const entries = team.namespaces.flatMap((namespace) => this.#entries.get(namespace) ?? []);
    const use = team.namespaces.reduce(
      (sum, namespace) => sum.merge(this.#past.of(namespace), "add"),
      bookedUse(entries, countedWindows),
    );
    const account = { ...team, resources, use: narrowed(use, resources) };
    this.#byTeam.set(team.id, account);
    return account;
  }
}
