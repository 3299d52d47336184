import { isSecret } from "../../conventions/secrets.js";
import type { ObjectRef } from "../report.js";

export const LEFT_ALONE =
  "a rollback leaves a Secret of another namespace alone, since revisions lack its values";

/** `home` is the namespace of the record and its revisions. */
export function isForeignSecret(ref: ObjectRef, home: string): boolean {
  return isSecret(ref) && ref.namespace !== home;
}
