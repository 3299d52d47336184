// Kubernetes' refusals of edited objects, kept so that they can be checked without it.
import { jsonEqual } from "@slipway/core";
import type { Open } from "../api/client.js";
import { type Answer, causesOf } from "./compare.js";
import { describeEdit, type Edit } from "./edits.js";
import type { Subject } from "./subjects.js";
import { ask, type Trial } from "./trial.js";

/** `object` is a position in `valid-objects.yaml`. */
export type Refusal = Readonly<{ object: number; isUpdate: boolean; edit: Edit; blames: string[] }>;

const blamesOf = (answer: Answer) => [...causesOf(answer).keys()].sort();

/** One for each rule: the first single edit that got a certain kind of message for a certain field. */
export function distinctRefusals(
  results: readonly Readonly<{ trial: Trial; theirs: Answer }>[],
  subjects: readonly Subject[],
): Refusal[] {
  const byRule = new Map<string, Refusal>();
  for (const { trial, theirs } of results) {
    const [edit, ...others] = trial.edits;
    const [[field, message] = []] = causesOf(theirs);
    if (!edit || others.length > 0 || !field) continue;
    const rule = [
      field
        .replace(/\[.*?\]/g, "")
        .split(".")
        .slice(-2),
      message?.split(":")[0],
    ].join();
    const object = subjects.indexOf(trial.subject);
    if (!byRule.has(rule))
      byRule.set(rule, { object, isUpdate: trial.isUpdate, edit, blames: blamesOf(theirs) });
  }
  return [...byRule.values()].sort((a, b) => a.object - b.object);
}

/** What is wrong with Slipway's answer, if anything is. */
export async function checkRefusal(
  { object, isUpdate, edit, blames }: Refusal,
  subjects: readonly Subject[],
  server: Open,
): Promise<string | undefined> {
  const subject = subjects[object];
  if (!subject) return `there is no valid object ${object}`;
  const found = blamesOf(await ask(server, { subject, isUpdate, edits: [edit] }, 0));
  if (jsonEqual(found, blames)) return undefined;
  return `${subject.object.kind} with ${describeEdit(edit)}: blamed [${found}], not [${blames}]`;
}
