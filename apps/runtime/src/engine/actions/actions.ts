import { methodNotAllowed } from "../../conventions/api-errors.js";
import type { Subresource } from "../subresources.js";
import type { ActionCall } from "./action.js";
import { bind } from "./bind.js";
import { evict } from "./evict.js";

type Action = (call: ActionCall, body: never) => Promise<void>;

const ACTIONS: Partial<Record<Subresource, Action>> = { binding: bind, eviction: evict };

/** Does what a create on a subresource asks. `body` has been decoded and admitted. */
export function perform(call: ActionCall, body: string): Promise<void> {
  const action = call.request.subresource && ACTIONS[call.request.subresource];
  if (!action) throw methodNotAllowed();
  return action(call, JSON.parse(body) as never);
}
