import { type CallOptions, keyOf, nameOf } from "@slipway/client";
import type { Manifest } from "../../manifests/manifest.js";
import type { Journal } from "../journal.js";
import { readHook, runsOn } from "../objects/hook.js";
import type { RevisionEntry } from "../record/state.js";
import type { Archive } from "./archive.js";
import { type RevisionContent, RevisionError } from "./revision-format.js";

type Context = Readonly<{
  calls: CallOptions;
  journal: Journal;
  /** False if the hooks are only to be listed, so that a revision that cannot be read is no obstacle. */
  isNeeded: boolean;
}>;

/**
 * The delete hooks of the newest revision whose manifests were stored. Rejects with a `RevisionError`
 * if they were, and cannot be read: such a hook may be what saves the data.
 */
export async function storedDeleteHooks(
  revisions: readonly RevisionEntry[],
  archive: Archive,
  context: Context,
): Promise<Manifest[]> {
  for (const entry of revisions.toReversed()) {
    if (!entry.hasDeleteHooks) break;
    const content = await load(entry, archive, context);
    if (content) return deleteHooksIn(content, context);
    if (!context.isNeeded) break;
    context.journal.warn(
      `The delete hooks of revision ${entry.revision} cannot run, since its manifests were never stored`,
    );
  }
  return [];
}

async function load(
  entry: RevisionEntry,
  archive: Archive,
  { calls, isNeeded }: Context,
): Promise<RevisionContent | undefined> {
  try {
    const content = await archive.load(entry, calls);
    // A run that was killed may not have got as far as its Secrets.
    if (content || entry.parts === 0 || entry.outcome === "interrupted") return content;
    throw new RevisionError("it is missing");
  } catch (error) {
    if (!(error instanceof RevisionError)) throw error;
    if (!isNeeded) return undefined;
    const subject = `The delete hooks are in the Secret ${keyOf(archive.addressOf(entry.revision))}`;
    throw new RevisionError(
      `${subject}, which cannot be used: ${error.message}. To go without them, add --no-hooks.`,
    );
  }
}

function deleteHooksIn({ manifests }: RevisionContent, { journal }: Context): Manifest[] {
  return manifests.flatMap(({ object, file, line, lacksValues }) => {
    const hook = readHook(object, () => {});
    if (!hook || !runsOn(hook, "delete")) return [];
    if (!lacksValues) return { object, file, line, lineOf: () => line };
    journal.warn(
      `The hook Secret ${keyOf(nameOf(object))} is left out, since a revision has no values of another namespace`,
    );
    return [];
  });
}
