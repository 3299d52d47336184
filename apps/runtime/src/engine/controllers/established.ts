import { CRD_STORAGE } from "../catalog.js";
import type { State } from "../state/state.js";

/** Resolves once the CRD controller has established a CRD or refused its names. */
export async function whenJudged(state: State, name: string): Promise<void> {
  for (;;) {
    const crd = state.get(CRD_STORAGE, { namespace: "", name });
    const conditions = crd?.outline?.status.conditions ?? [];
    if (!crd || crd.isDeleting || conditions.some(({ type }) => type === "Established")) return;
    await state.nextCommit();
  }
}
