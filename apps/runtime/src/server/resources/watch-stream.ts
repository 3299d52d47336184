import { ApiError, hasReason } from "@slipway/client";
import type { Endpoint } from "../../engine/catalog.js";
import type { Engine } from "../../engine/engine.js";
import type { Selection } from "../../engine/read/query.js";
import type { Watch } from "../../engine/read/watch.js";
import { type Exchange, JSON_TYPE, statusBody } from "../request/exchange.js";
import { flag, integer, pagingOf } from "./parameters.js";
import type { Renderer } from "./renderer.js";

const BOOKMARK_INTERVAL_MS = 60_000;
const DEFAULT_TIMEOUT_SECONDS = 3600;
/** How long past its timeout a client that has stopped reading may keep its connection. */
const STALL_GRACE_MS = 10_000;

function errorLine({ failure }: ApiError): string {
  return `{"type":"ERROR","object":${statusBody(failure)}}\n`;
}

export async function serveWatch(
  exchange: Exchange,
  engine: Engine,
  endpoint: Endpoint,
  selection: Selection,
  renderer: Renderer,
): Promise<void> {
  const { query, response } = exchange;
  pagingOf(query, true);
  const timeoutMs = (integer(query, "timeoutSeconds") || DEFAULT_TIMEOUT_SECONDS) * 1000;
  const sendInitialEvents = flag(query, "sendInitialEvents");
  const resourceVersion = query.get("resourceVersion") ?? "";

  let watch: Watch;
  try {
    watch = engine.watch(endpoint, { ...selection, resourceVersion, sendInitialEvents });
  } catch (error) {
    if (!hasReason(error, "Expired", "Timeout")) throw error;
    // Clients expect to hear of a version that cannot be served from within the stream.
    return exchange.send(200, errorLine(error), JSON_TYPE);
  }

  exchange.onWatch?.(watch);
  const { clock } = exchange;
  const wantsBookmarks = flag(query, "allowWatchBookmarks");
  if (wantsBookmarks && sendInitialEvents) watch.bookmark({ endsInitialEvents: true });
  let cancelBookmark = (): void => {};
  const scheduleBookmark = (): void => {
    cancelBookmark = clock.setTimer(BOOKMARK_INTERVAL_MS, () => {
      watch.bookmark();
      scheduleBookmark();
    });
  };
  if (wantsBookmarks) scheduleBookmark();
  const cancelTimeout = clock.setTimer(timeoutMs, () => {
    if (wantsBookmarks) watch.bookmark();
    watch.end();
  });
  const cancelCutOff = clock.setTimer(timeoutMs + STALL_GRACE_MS, () => response.destroy());
  response.once("close", () => watch.end());

  try {
    await exchange.stream(lines(watch, renderer));
  } finally {
    watch.end();
    cancelBookmark();
    cancelTimeout();
    cancelCutOff();
  }
}

async function* lines(watch: Watch, renderer: Renderer): AsyncGenerator<string> {
  try {
    for await (const events of watch.batches()) yield await renderer.events(events);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    yield errorLine(error);
  }
}
