import { randomUUID } from "node:crypto";
import { SlipwayError } from "@slipway/core";
import type { State } from "../engine/state/state.js";

/** As many as Kubernetes supports. */
export const MAX_NODES = 5000;

/** No resource serves this storage, so the setting is kept with the state and no client sees it. */
const STORAGE = "settings";
const NAME = { namespace: "", name: "cluster" };

export function checkNodeCount(nodes: number | undefined): void {
  if (nodes === undefined || (Number.isInteger(nodes) && nodes >= 0 && nodes <= MAX_NODES)) return;
  const advice = `Give a whole number from 0 to ${MAX_NODES}.`;
  throw new SlipwayError("BAD_USAGE", `nodes is ${JSON.stringify(nodes)}. ${advice}`);
}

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
