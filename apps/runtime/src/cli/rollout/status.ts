import { type ObjectStatus, type Status, statusOf } from "../../rollout/history/status.js";
import { titleOf } from "../../rollout/report.js";
import { EXIT } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { withTarget } from "../target.js";
import { colorsFor, complain, print, printJson } from "../terminal.js";
import { type NamedFlags, rolloutOptions } from "./flags.js";
import { changeLines } from "./output/change-text.js";
import { type Colors, describeConflict, inline, logLines } from "./output/format.js";
import { tellAloud } from "./output/tell.js";

const MAX_LINES_PER_FIELD = 40;

const VERDICTS = {
  ready: { code: EXIT.done, text: "Equal and ready" },
  drifted: { code: EXIT.changes, text: "Drifted" },
  unready: { code: EXIT.failed, text: "Not ready" },
  unknown: { code: EXIT.failed, text: "Not fully compared" },
} as const;

const TINTS = {
  ready: "green",
  unready: "red",
  drifted: "yellow",
  missing: "yellow",
  unknown: "red",
} as const;

export function status(flags: NamedFlags): Promise<number> {
  const signal = interruptSignal();
  return withTarget(flags, "read", async (target) => {
    const options = { ...rolloutOptions(flags, target, signal), name: flags.name };
    const result = await statusOf({ ...options, onProgress: tellAloud });
    if (flags.output === "json") printJson(result);
    else print(formatStatus(result, colorsFor(process.stdout)));
    if (result.error) complain(`${result.error} So no field has been compared.`);
    return VERDICTS[result.state].code;
  });
}

function formatStatus(status: Status, colors: Colors): string {
  const { revision, outcome, user, time, message, objects, fieldManager = "" } = status;
  const heading = `Revision ${revision}, ${outcome}, by ${user} at ${time}${message ? `: ${message}` : ""}`;
  const counts = Object.keys(TINTS).flatMap((word) => {
    const count = objects.filter((object) => wordFor(object) === word).length;
    return count > 0 ? `${count} ${word}` : [];
  });
  return [
    ...(revision === undefined ? [] : [colors.bold(inline(heading))]),
    ...objects.flatMap((object) => objectLines(object, fieldManager, colors)),
    `${VERDICTS[status.state].text}: ${counts.join(", ") || "no objects"}.`,
  ].join("\n");
}

function wordFor({ state, ready }: ObjectStatus): keyof typeof TINTS {
  if (state !== "equal" && state !== "present") return state;
  return ready === false ? "unready" : "ready";
}

function objectLines(object: ObjectStatus, manager: string, colors: Colors): string[] {
  const { message, ready, logs = [], changes = [], yielded = [] } = object;
  const word = wordFor(object);
  const remark = ready === false && word !== "unready" ? `not ready; ${message}` : message;
  const details = [
    ...changes.flatMap((change) => changeLines(change, manager, colors, MAX_LINES_PER_FIELD)),
    ...yielded.map((conflict) => colors.dim(describeConflict(conflict))),
  ];
  return [
    `${colors[TINTS[word]](word.padEnd(9))} ${inline(titleOf(object) + (remark ? ` (${remark})` : ""))}`,
    ...logLines(logs),
    ...details.map((line) => `    ${line}`),
  ];
}
