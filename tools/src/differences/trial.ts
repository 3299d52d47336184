import type { JsonValue } from "@slipway/core";
import type { Open } from "../api/client.js";
import type { Answer } from "./compare.js";
import { type Edit, edited } from "./edits.js";
import { type Subject, send } from "./subjects.js";

/** A create or an update of one valid object, after some edits. */
export type Trial = Readonly<{ subject: Subject; isUpdate: boolean; edits: readonly Edit[] }>;

/** 0 is Slipway and 1 is Kubernetes. */
export type Side = 0 | 1;

export function bodyOf({ subject, isUpdate, edits }: Trial, side: Side): JsonValue {
  const { name = "" } = subject.object.metadata;
  // Some kinds must be named after their content, and such a create is refused only once it is found valid.
  const metadata = { name: name.startsWith("valid-") ? "fresh" : name };
  return edits.reduce(edited, isUpdate ? subject.stored[side] : { ...subject.object, metadata });
}

export function ask(server: Open, trial: Trial, side: Side, isDryRun = true): Promise<Answer> {
  const { collection, object } = trial.subject;
  const path = trial.isUpdate ? `${collection}/${object.metadata.name}` : collection;
  const method = trial.isUpdate ? "PUT" : "POST";
  return send(server, method, isDryRun ? `${path}?dryRun=All` : path, bodyOf(trial, side));
}
