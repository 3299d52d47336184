import { parseSelector } from "@slipway/bimultimap";
import { hasReason, keyOf } from "@slipway/client";
import { badRequest, expired } from "../../conventions/api-errors.js";
import type { Change } from "../state/collection.js";
import type { State } from "../state/state.js";
import type { StoredObject } from "../stored-object.js";
import { needsConversion } from "../task-client.js";
import { isMetadata, matchesFields } from "./field-selector.js";
import type { Presenter } from "./presenter.js";
import { parseRevision, type Query } from "./query.js";

export type Paging = Readonly<{
  limit?: number;
  continue?: string;
  resourceVersion?: string;
  /** List the objects as they were at `resourceVersion`, rather than at that or any later one. */
  isExact?: boolean;
}>;

export type Page = Readonly<{
  /** In the endpoint's version. */
  items: StoredObject[];
  revision: number;
  continue?: string;
  /** Counted only when there is no selector, as in Kubernetes. */
  remaining?: number;
}>;

/** Where a list goes on: in the snapshot at `revision`, past the key `after`. */
type Cursor = Readonly<{ revision: number; after: string; remaining?: number }>;

export async function listPage(
  state: State,
  presenter: Presenter,
  query: Query,
  paging: Paging,
): Promise<Page> {
  const { endpoint, labels, fields } = query;
  const cursor = startOf(paging, state.revision);
  const undo = changesSince(state, endpoint.resource.storage, cursor);
  const limit = paging.limit && paging.limit > 0 ? paging.limit : Number.POSITIVE_INFINITY;
  const isCounted = labels.requirements.length === 0 && fields.length === 0;
  const mustCount = isCounted && cursor.remaining === undefined;
  // An object's own fields can be judged only in the version that was asked for.
  const certain = fields.filter(({ field }) => isMetadata(field));

  const candidates: StoredObject[] = [];
  let beyond = 0;
  const collection = state.collection(endpoint.resource.storage);
  for (const object of collection.select(query, cursor.after, undo)) {
    if (!matchesFields(object, needsConversion(object, endpoint) ? certain : fields)) continue;
    if (candidates.length < limit) {
      candidates.push(object);
      continue;
    }
    beyond++;
    if (!mustCount) break;
  }

  const last = candidates.at(-1);
  const isOneName = fields.some(({ field, isEqual }) => field === "metadata.name" && isEqual);
  if (last && beyond === 0 && candidates.length === limit && !isCounted && !isOneName) {
    // Kubernetes does not look past a full page, so any later object earns it a token.
    const [later] = collection.select({ ...query, labels: parseSelector("") }, keyOf(last), undo);
    if (later) beyond++;
  }

  const { revision } = cursor;
  const converted = await presenter.convert(endpoint, candidates);
  const items = converted.filter((object) => matchesFields(object, fields));
  if (beyond === 0 || !last) return { items, revision };
  const left = cursor.remaining === undefined ? beyond : cursor.remaining - items.length;
  const remaining = isCounted ? left : undefined;
  const next: Cursor = { revision, after: keyOf(last), remaining };
  const token = Buffer.from(JSON.stringify(next)).toString("base64url");
  return { items, revision, continue: token, remaining };
}

function startOf(paging: Paging, current: number): Cursor {
  const asked = parseRevision(paging.resourceVersion, current);
  if (!paging.continue) return { revision: paging.isExact ? asked : current, after: "" };
  if (asked !== 0)
    throw badRequest("specifying resource version is not allowed when using continue");
  try {
    const cursor: Cursor = JSON.parse(Buffer.from(paging.continue, "base64url").toString());
    const isValid = Number.isInteger(cursor.revision) && typeof cursor.after === "string";
    if (isValid && cursor.revision <= current) return cursor;
  } catch {
    // Whatever is wrong with it, the answer is the same.
  }
  throw badRequest("invalid continue token: continue key is not valid");
}

function changesSince(state: State, storage: string, { revision, after }: Cursor): Change[] {
  try {
    return state.history.since(storage, revision);
  } catch (error) {
    if (!hasReason(error, "Expired") || after === "") throw error;
    throw expired(
      "The provided continue parameter is too old to display a consistent list result. " +
        "You can start a new list without the continue parameter.",
    );
  }
}
