import type { Progress } from "../../../rollout/report.js";
import { note, warn } from "../../terminal.js";

/** Passes on the warnings and notes of a run that has no board. */
export function tellAloud(progress: Progress): void {
  if (progress.type === "warning") warn(progress.text);
  if (progress.type === "note") note(progress.text);
}
