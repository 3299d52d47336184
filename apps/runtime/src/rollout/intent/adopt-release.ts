import { hasReason, keyOf, type ObjectName } from "@slipway/client";
import { idOf } from "../objects/member.js";
import type { Settings } from "../options.js";
import { readHelmRelease } from "../record/helm-release.js";
import type { RolloutState } from "../record/state.js";
import { type CandidateContext, memberAt, readCandidates } from "../removal/candidates.js";
import { helmReleaseOf } from "../removal/protection.js";

type AdoptedRelease = Readonly<{
  address: ObjectName;
  /** Of its objects that are there, and that say they are in it. */
  ids: readonly string[];
  /** Tells the user how to retire Helm's own record. */
  notice: string;
}>;

/** With `--adopt helm`, the release of the rollout's name, unless it has been recorded before. */
export async function adoptRelease(
  state: RolloutState | undefined,
  { adopt, name, namespace }: Pick<Settings, "adopt" | "name" | "namespace">,
  context: CandidateContext,
): Promise<AdoptedRelease | undefined> {
  if (!name || !adopt.includes("helm") || state?.helmRelease) return undefined;
  const { cluster, catalog, calls, journal } = context;
  const address = { namespace, name };
  const effect =
    "Helm's fields are adopted, but an object that only the release has will not be pruned";
  const release = await readHelmRelease(cluster, address, calls).catch((error) => {
    if (!hasReason(error, "Forbidden")) throw error;
    journal.warn(
      `The Helm release ${keyOf(address)} cannot be read without the right to list Secrets. ${effect}.`,
    );
    return null;
  });
  if (release === undefined && !state) {
    journal.warn(
      `There is no Helm release ${name} in ${namespace}. If there should be, check --name and -n.`,
    );
  }
  if (!release) return undefined;

  const members = release.objects.map((identity) => {
    const isClusterScoped =
      catalog.findPreferred(identity.group, identity.kind)?.namespaced === false;
    return isClusterScoped ? { ...identity, namespace: "" } : identity;
  });
  const distinct = new Map(members.map((identity) => [idOf(identity), identity]));
  const candidates = await readCandidates(
    [...distinct.values()].map((it) => memberAt(it, catalog)),
    context,
  );
  // One that cannot be read now is recorded too. No prune deletes it unless it then names the release.
  const ids = candidates
    .filter(({ live, unread }) => unread || (live && helmReleaseOf(live) === keyOf(address)))
    .map(({ id }) => id);
  const danger = "Its own record is left alone, so `helm uninstall` would still delete the objects";
  const notice = `The Helm release ${keyOf(address)} is adopted. ${danger}. Once this has succeeded, retire that record, with kubectl set to the same cluster: ${release.retirement}`;
  return { address, ids, notice };
}
