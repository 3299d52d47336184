import { randomUUID } from "node:crypto";
import type { State } from "../engine/state/state.js";

/** As many as Kubernetes supports. */
export const MAX_NODES = 5000;

/** No resource serves this storage, so the setting is kept with the state and no client sees it. */
const STORAGE = "settings";
const NAME = { namespace: "", name: "cluster" };

/** The number that the state was last started with. Undefined for a plain control plane. */
export function storedNodeCount(state: State): number | undefined {
  const row = state.get(STORAGE, NAME);
  return row && JSON.parse(row.json).nodes;
}

export async function storeNodeCount(state: State, nodes: number): Promise<void> {
  if (nodes === storedNodeCount(state)) return;
  const json = JSON.stringify({ nodes });
  const row = { ...NAME, uid: randomUUID(), apiVersion: "v1", revision: state.nextRevision, json };
  await state.append(STORAGE, NAME, row);
}
