import { isFailure, type ObjectResult, type Progress, titleOf } from "../../../rollout/report.js";
import { type Colors, inline, logLines } from "./format.js";

const BAR_WIDTH = 20;
const MAX_GROUPS = 8;
const MAX_WAITS = 6;
const MAX_LOG_LINES = 3;

type Tally = { total: number; finished: number; failed: number };

/** The state of a run, by group, for a display that is redrawn. */
export class Board {
  /** In the order of their turns. */
  #groups = new Map<string, Tally>();
  readonly #waits = new Map<string, string>();

  update(progress: Progress): void {
    if (progress.type === "begun") {
      this.#groups = new Map();
      for (const object of progress.objects) this.#tally(object).total++;
    } else if (progress.type === "waiting") {
      this.#waits.set(
        progress.id,
        [
          `  waiting for ${inline(`${titleOf(progress.object)}: ${progress.why}`)}`,
          ...logLines(progress.logs ?? []).slice(-MAX_LOG_LINES),
        ].join("\n"),
      );
    } else if (progress.type === "finished") {
      const tally = this.#tally(progress.result);
      tally.finished++;
      if (isFailure(progress.result)) tally.failed++;
      this.#waits.delete(progress.result.id);
    }
  }

  draw(colors: Colors): string {
    const groups = [...this.#groups];
    const current = groups.findIndex(([, { total, finished }]) => finished < total);
    if (current === -1) return "";
    const first = Math.max(0, Math.min(current, groups.length - MAX_GROUPS));
    const bars = groups.slice(first, first + MAX_GROUPS).map(([label, tally]) => {
      const { total, finished, failed } = tally;
      const width = Math.floor((BAR_WIDTH * finished) / total);
      const filled = colors[failed > 0 ? "red" : "green"]("━".repeat(width));
      const bar = filled + colors.dim("─".repeat(BAR_WIDTH - width));
      return `${label.padEnd(10)} ${bar} ${finished}/${total}`;
    });
    const waits = [...this.#waits.values()];
    const shown = waits.slice(0, MAX_WAITS);
    if (waits.length > MAX_WAITS) shown.push(`  and for ${waits.length - MAX_WAITS} more`);
    return ["", ...bars, ...shown].join("\n");
  }

  #tally({ group, hook }: Pick<ObjectResult, "group" | "hook">): Tally {
    const label = hook ?? `Group ${group}`;
    const tally = this.#groups.get(label) ?? { total: 0, finished: 0, failed: 0 };
    this.#groups.set(label, tally);
    return tally;
  }
}
