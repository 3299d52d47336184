import type { createLogUpdate } from "log-update";
import {
  type ObjectResult,
  type Progress,
  type Report,
  succeeded,
  titleOf,
} from "../../../rollout/report.js";
import { EXIT } from "../../exit.js";
import { colorsFor, complain, note, print, printJson, warn } from "../../terminal.js";
import { Board } from "./board.js";
import {
  CONFLICT_ADVICE,
  describeConflict,
  inline,
  logLines,
  placePrefix,
  resultLine,
  tally,
} from "./format.js";

const RETRY = "Run it again to go on from here.";
const REDRAW_MS = 100;
/** In a pipe, a wait gets a line only if it lasts from one of these ticks to the next. */
const ANNOUNCE_MS = 250;

type Wait = { text: string; logs: readonly string[]; ticks: number };

/** Shows a run as it goes: a board that is redrawn on a terminal, and plain lines in a pipe. */
export class Reporter {
  readonly isJson: boolean;
  readonly #isTerminal = process.stderr.isTTY === true && process.env.TERM !== "dumb";
  readonly #board = new Board();
  readonly #waits = new Map<string, Wait>();
  #timer: NodeJS.Timeout | undefined;
  #display: ReturnType<typeof createLogUpdate> | undefined;

  constructor(output: string | undefined) {
    this.isJson = output === "json";
  }

  readonly onProgress = (progress: Progress): void => {
    this.#board.update(progress);
    this.#timer ??= this.#isTerminal
      ? setInterval(() => void this.#redraw(), REDRAW_MS).unref()
      : setInterval(() => this.#announce(), ANNOUNCE_MS).unref();
    if (progress.type === "waiting") {
      const text = inline(`Waiting for ${titleOf(progress.object)}: ${progress.why}`);
      const { id, logs = [] } = progress;
      const known = this.#waits.get(id);
      const isNews = known?.text !== text || (known.logs.length === 0 && logs.length > 0);
      if (isNews) this.#waits.set(id, { text, logs, ticks: 0 });
    } else if (progress.type === "warning" || progress.type === "note") {
      this.#display?.clear();
      (progress.type === "warning" ? warn : note)(progress.text);
    } else if (progress.type === "finished") {
      this.#waits.delete(progress.result.id);
      this.#display?.clear();
      this.#show(progress.result);
    }
  };

  /** Ends the display of a run or pass, prints its report and gives its exit code. */
  conclude(report: Report & { dryRun?: true }, { indent = 2, retry = RETRY } = {}): number {
    this.sumUp(report, retry);
    if (this.isJson) printJson(report, { indent });
    return succeeded(report) ? EXIT.done : EXIT.failed;
  }

  /** The same without the JSON. `retry` is the advice for a run that stopped short. */
  sumUp(report: Report, retry: string): void {
    this.stop();
    this.#waits.clear();
    if (!this.isJson) print(`${tally(report.objects, colorsFor(process.stdout))}.`);
    if (report.objects.some(({ outcome }) => outcome === "conflict")) note(CONFLICT_ADVICE);
    if (report.error) complain(`${report.error} ${retry}`.trim());
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#display?.clear();
  }

  #show(result: ObjectResult): void {
    const { outcome, message = "", conflicts = [], logs = [] } = result;
    if (!this.isJson) print(resultLine(result, colorsFor(process.stdout)));
    const subject = inline(placePrefix(result) + titleOf(result));
    if (outcome === "failed") complain(`${subject}: ${inline(message)}`);
    for (const line of logLines(logs)) note(line);
    for (const conflict of conflicts) {
      const tell = conflict.resolution === "fail" ? complain : note;
      tell(`${subject}: ${describeConflict(conflict)}`);
    }
  }

  #announce(): void {
    for (const wait of this.#waits.values()) {
      if (++wait.ticks === 2) note([wait.text, ...logLines(wait.logs)].join("\n"));
    }
  }

  async #redraw(): Promise<void> {
    const { createLogUpdate } = await import("log-update");
    if (!this.#timer) return;
    this.#display ??= createLogUpdate(process.stderr, { showCursor: true });
    const frame = this.#board.draw(colorsFor(process.stderr));
    if (frame === "") this.#display.clear();
    else this.#display(frame);
  }
}
