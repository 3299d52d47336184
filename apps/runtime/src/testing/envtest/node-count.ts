import { SlipwayError } from "@slipway/core";
import { MAX_NODES } from "../../control-plane/node-count.js";

/** Undefined unless the environment asks for a whole cluster. */
export function wantedNodes({ SLIPWAY_NODES: text }: NodeJS.ProcessEnv): number | undefined {
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= MAX_NODES) return Number(text);
  const message = `SLIPWAY_NODES is "${text}". Give a whole number from 0 to ${MAX_NODES}.`;
  throw new SlipwayError("BAD_USAGE", message);
}
