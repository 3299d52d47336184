import type { ManagedFieldsEntry } from "@slipway/client";
import { jsonEqual, SlipwayError } from "@slipway/core";
import type { Change } from "../engine/state/collection.js";
import type { StoredObject } from "../engine/stored-object.js";
import { differingPaths } from "./differences.js";
import { Families } from "./families.js";
import type { LoggedRequest } from "./requests/traffic.js";

export const WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"];

/** One object may well have many more children than changes. */
const CREATES_FACTOR = 20;
const BOOKKEEPING = /^\.metadata\.(resourceVersion|generation|managedFields)/;
const FIELDS_SHOWN = 3;

type Count = { writes: number; readonly users: Set<string> };

/** Finds what clients never stop writing. Slipway's own controllers may write any number of times. */
export class WriteCounter {
  /** Set once a limit is passed. */
  failure: SlipwayError | undefined;
  readonly #limit: number;
  /** By object. */
  readonly #requested = new Map<string, Count>();
  readonly #changed = new Map<string, Readonly<{ times: number; last: readonly Change[] }>>();
  /** By resource. */
  readonly #createsRequested = new Map<string, Count>();
  readonly #families = new Families();

  constructor(limit: number) {
    this.#limit = limit;
  }

  readonly onChange = (change: Change): void => {
    const [resource = ""] = change.storage.split(".");
    if (change.current && !change.previous) this.#families.add(resource, change.current);
    const id = `${resource} ${change.key}`;
    const { times = 0, last = [] } = this.#changed.get(id) ?? {};
    // Old texts are kept only for a suspect.
    const kept = times > this.#limit / 2 ? [...last.slice(-1), change] : [];
    this.#changed.set(id, { times: times + 1, last: kept });
  };

  readonly onRequest = (request: LoggedRequest): void => {
    const { verb, code } = request;
    if (this.failure || !WRITE_VERBS.includes(verb) || code < 200 || code >= 300) return;
    this.failure = this.#endlessChanges(request) ?? this.#endlessCreates(request);
  };

  #endlessChanges({ user, resource, namespace, name }: LoggedRequest): SlipwayError | undefined {
    const id = `${resource} ${resource === "namespaces" ? "" : namespace}/${name}`;
    const count = tally(this.#requested, id, user);
    const { times = 0, last = [] } = this.#changed.get(id) ?? {};
    if (Math.min(count.writes, times) <= this.#limit) return undefined;
    const what = `${id.replace(" /", " ")} has changed ${times} times, ${describe(last)}`;
    return neverStops(what, count, last);
  }

  #endlessCreates({ user, resource, code }: LoggedRequest): SlipwayError | undefined {
    if (code !== 201) return undefined;
    const count = tally(this.#createsRequested, resource, user);
    const { size = 0, origin = "" } = this.#families.largest(resource) ?? {};
    if (Math.min(count.writes, size) <= this.#limit * CREATES_FACTOR) return undefined;
    return neverStops(`${size} ${resource} have been created ${origin}`, count, []);
  }
}

function tally(counts: Map<string, Count>, id: string, user: string): Count {
  const count = counts.get(id) ?? { writes: 0, users: new Set() };
  counts.set(id, count);
  count.writes++;
  count.users.add(user);
  return count;
}

function neverStops(what: string, { users }: Count, changes: readonly Change[]): SlipwayError {
  const managers = new Set(changes.flatMap(managersOf));
  const as = managers.size > 0 ? `, as the field managers ${[...managers].join(" and ")}` : "";
  const writers = `It is written by ${[...users].join(" and ")}${as}.`;
  const message = `Writes never stop: ${what}. ${writers} If that is right, raise maxWrites.`;
  return new SlipwayError("NOT_SETTLED", message);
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
