import { messageOf } from "@slipway/core";
import { POOLS } from "../../capacity/api/kinds.js";
import { bookerOn } from "../../capacity/booker.js";
import { readDuration } from "../../capacity/booking/times.js";
import { overviewOf } from "../../capacity/overview/overview.js";
import { readSnapshot } from "../../capacity/snapshot.js";
import { notFound } from "../../conventions/api-errors.js";
import { commandPool } from "../command-pool.js";
import { EXIT, UsageError } from "../exit.js";
import type { TargetFlags } from "../options.js";
import { withTarget } from "../target.js";
import { colorsFor, note, print, printJson } from "../terminal.js";
import { formatOverview } from "./overview-text.js";

const DEFAULT_WIDTH = 100;

type CapacityFlags = TargetFlags & Readonly<{ span?: string; output?: string }>;

export async function capacity(flags: CapacityFlags, pool?: string): Promise<number> {
  const spanMs = flags.span === undefined ? undefined : readSpan(flags.span);
  const { snapshot, target } = await withTarget(flags, "read", async ({ cluster, description }) => {
    return { snapshot: await readSnapshot(cluster), target: description };
  });
  const names = snapshot.pools.map(({ metadata }) => metadata.name);
  if (pool !== undefined && !names.includes(pool)) {
    const error = notFound(POOLS, pool);
    error.message += `. The target's pools are: ${names.join(", ") || "none"}.`;
    throw error;
  }

  const booker = bookerOn(commandPool(flags));
  const overview = await overviewOf(snapshot, { booker, now: Date.now(), pool });
  if (flags.output === "json") {
    printJson(overview);
  } else if (flags.output === "html") {
    const { capacityPage } = await import("../../report/capacity-page.js");
    print(capacityPage(overview, { target, spanMs }));
  } else if (overview.pools.length + overview.refused.length === 0) {
    note("There is no CapacityPool. Apply one to start booking.");
  } else {
    const width = process.stdout.columns || DEFAULT_WIDTH;
    print(formatOverview(overview, { width, spanMs, colors: colorsFor(process.stdout) }));
  }
  return EXIT.done;
}

function readSpan(text: string): number {
  try {
    return readDuration(text, "--span");
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
