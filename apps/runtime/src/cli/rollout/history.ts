import { historyOf, listRollouts } from "../../rollout/history/listings.js";
import { EXIT } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { withTarget } from "../target.js";
import { formatColumns, note, print, printJson } from "../terminal.js";
import { type NamedFlags, type RolloutFlags, rolloutOptions } from "./flags.js";
import { tellAloud } from "./output/tell.js";

export function list(flags: RolloutFlags & Readonly<{ allNamespaces?: boolean }>): Promise<number> {
  const signal = interruptSignal();
  return withTarget(flags, "read", async (target) => {
    const options = rolloutOptions(flags, target, signal);
    const namespace = flags.allNamespaces ? "" : options.namespace;
    const rollouts = await listRollouts({ ...options, namespace, onProgress: tellAloud });
    const rows = rollouts.map((it) => [
      it.name,
      it.namespace,
      String(it.revision ?? "-"),
      it.outcome ?? "-",
    ]);
    if (flags.output === "json") printJson({ rollouts });
    else if (rows.length > 0) {
      print(formatColumns([["NAME", "NAMESPACE", "REVISION", "OUTCOME"], ...rows]));
    } else if (namespace) note(`No rollouts found in ${namespace}. -A looks everywhere.`);
    else note("No rollouts found.");
    return EXIT.done;
  });
}

export function history(flags: NamedFlags): Promise<number> {
  const signal = interruptSignal();
  return withTarget(flags, "read", async (target) => {
    const options = { ...rolloutOptions(flags, target, signal), name: flags.name };
    const revisions = await historyOf({ ...options, onProgress: tellAloud });
    const rows = revisions.map((it) => [
      String(it.revision),
      it.time,
      it.user,
      it.outcome,
      it.message,
    ]);
    if (flags.output === "json") printJson({ revisions });
    else if (rows.length > 0) {
      print(formatColumns([["REVISION", "TIME", "USER", "OUTCOME", "MESSAGE"], ...rows]));
    }
    return EXIT.done;
  });
}
