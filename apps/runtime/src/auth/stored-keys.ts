import { randomUUID } from "node:crypto";
import { parsed } from "../engine/state/parsed.js";
import type { State } from "../engine/state/state.js";

/** No resource serves this storage, so the keys are kept with the state and no client can read them. */
const STORAGE = "signing-keys";

/** In PEM. */
type Keys = {
  /** Signs the tokens of ServiceAccounts. */
  "service-accounts": Readonly<{ key: string }>;
  /** What the server of a whole cluster presents, and `kube-root-ca.crt` publishes. */
  serving: Readonly<{ cert: string; key: string }>;
};

export function storedKey<Name extends keyof Keys>(
  state: State,
  name: Name,
): Keys[Name] | undefined {
  const stored = state.get(STORAGE, { namespace: "", name });
  return stored && parsed(stored);
}

/** Makes the key on first use. Resolves once it is durable. */
export async function ensureKey<Name extends keyof Keys>(
  state: State,
  name: Name,
  generate: () => Keys[Name],
): Promise<Keys[Name]> {
  const id = { namespace: "", name };
  if (!state.latest(STORAGE, id)) {
    const json = JSON.stringify(generate());
    const row = { ...id, uid: randomUUID(), apiVersion: "v1", revision: state.nextRevision, json };
    await state.append(STORAGE, id, row);
  }
  await state.settled();
  const key = storedKey(state, name);
  if (!key) throw state.failure;
  return key;
}
