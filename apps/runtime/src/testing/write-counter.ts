import type { ManagedFieldsEntry } from "@slipway/client";
import { jsonEqual, SlipwayError } from "@slipway/core";
import type { Change } from "../engine/state/collection.js";
import type { StoredObject } from "../engine/stored-object.js";
import { differingPaths } from "./differences.js";
import type { LoggedRequest } from "./traffic.js";

export const WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"];

/** Objects with generated names count together, and a controller may well make many of one kind. */
const GENERATED_FACTOR = 20;
const BOOKKEEPING = /^\.metadata\.(resourceVersion|generation|managedFields)/;
const FIELDS_SHOWN = 3;

type Count = { writes: number; readonly users: Set<string> };

/** Finds the object that clients never stop writing. Slipway's own controllers may write one any number of times. */
export class WriteCounter {
  /** Set once an object has passed the limit. */
  failure: SlipwayError | undefined;
  readonly #limit: number;
  readonly #requested = new Map<string, Count>();
  readonly #changed = new Map<string, Readonly<{ times: number; last: readonly Change[] }>>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  readonly onChange = (change: Change): void => {
    const id = `${change.storage.split(".")[0]} ${change.key}`;
    const { times = 0, last = [] } = this.#changed.get(id) ?? {};
    // Old texts are kept only for a suspect.
    const kept = times > this.#limit / 2 ? [...last.slice(-1), change] : [];
    this.#changed.set(id, { times: times + 1, last: kept });
  };

  readonly onRequest = ({ user, verb, resource, namespace, name, code }: LoggedRequest): void => {
    if (!WRITE_VERBS.includes(verb) || code < 200 || code >= 300) return;
    const id = `${resource} ${resource === "namespaces" ? "" : namespace}/${name}`;
    const count = this.#requested.get(id) ?? { writes: 0, users: new Set() };
    this.#requested.set(id, count);
    count.writes++;
    count.users.add(user);
    const changed = this.#changed.get(id);
    if (name === "" && count.writes > this.#limit * GENERATED_FACTOR) {
      this.#fail(
        `${count.writes} ${resource} have been created in ${namespace || "the cluster"}`,
        count,
        [],
      );
    } else if (changed && Math.min(count.writes, changed.times) > this.#limit) {
      const what = `${id.replace(" /", " ")} has changed ${changed.times} times`;
      this.#fail(`${what}, ${describe(changed.last)}`, count, changed.last);
    }
  };

  #fail(what: string, { users }: Count, changes: readonly Change[]): void {
    const managers = new Set(changes.flatMap(managersOf));
    const as = managers.size > 0 ? `, as the field managers ${[...managers].join(" and ")}` : "";
    const writers = `It is written by ${[...users].join(" and ")}${as}.`;
    const message = `Writes never stop: ${what}. ${writers} If that is right, raise maxWrites.`;
    this.failure ??= new SlipwayError("NOT_SETTLED", message);
  }
}

/** Names fields and never values, which may be secret. */
function describe(changes: readonly Change[]): string {
  const fields = new Set<string>();
  for (const { previous, current } of changes) {
    if (!previous || !current) return "by being deleted and created again";
    const paths = differingPaths(JSON.parse(previous.json), JSON.parse(current.json));
    for (const path of paths) if (!BOOKKEEPING.test(path)) fields.add(path);
  }
  return `at ${[...fields].slice(0, FIELDS_SHOWN).join(", ") || ".metadata.managedFields"}`;
}

/** Those whose fields a change has moved. A manager that rewrites its own leaves no such trace. */
function managersOf({ previous, current }: Change): string[] {
  const entriesOf = (object?: StoredObject): ManagedFieldsEntry[] =>
    (object && JSON.parse(object.json).metadata.managedFields) ?? [];
  const before = entriesOf(previous);
  const moved = entriesOf(current).filter((entry) => !before.some((old) => jsonEqual(old, entry)));
  return moved.map(({ manager = "" }) => manager);
}
