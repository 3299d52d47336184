import type { Pod } from "@slipway/client/kinds";

/** What becomes of a Pod on a simulated Node. */
export type Course = "ready" | "unready" | "succeed" | "fail" | "image-error";

/** Chooses a Pod's course. Undefined leaves that to its annotation, or to the default. */
export type PodsOption = (pod: Pod) => Course | undefined;
