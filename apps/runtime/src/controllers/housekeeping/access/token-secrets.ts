// Fills the Secrets that ask for a ServiceAccount's token, and deletes those whose account is gone.
import { hasReason, keyOf, nameOf, type ObjectName, type Stored } from "@slipway/client";
import { Secret, ServiceAccount } from "@slipway/client/kinds";
import { type Controller, keyedController, watch } from "@slipway/controller";

const TYPE = "kubernetes.io/service-account-token";
const ACCOUNT_NAME = "kubernetes.io/service-account.name";
const ACCOUNT_UID = "kubernetes.io/service-account.uid";

export type TokenOptions = Readonly<{
  /** In PEM. */
  rootCa: string;
  /** A token of the account that is good for as long as the named Secret exists. */
  issueToken(account: ObjectName, secret: string): Promise<string>;
}>;

function accountOf({ type, metadata }: Secret): ObjectName | undefined {
  if (type !== TYPE) return undefined;
  return { namespace: metadata.namespace ?? "", name: metadata.annotations?.[ACCOUNT_NAME] ?? "" };
}

function accountKeyOf(secret: Secret): string | undefined {
  const account = accountOf(secret);
  return account && keyOf(account);
}

function belongsTo({ metadata }: Secret, account: Stored<ServiceAccount>): boolean {
  const uid = metadata.annotations?.[ACCOUNT_UID];
  return !uid || uid === account.metadata.uid;
}

const base64 = (text: string): string => Buffer.from(text).toString("base64");

export function tokenSecretController({ rootCa, issueToken }: TokenOptions): Controller {
  return keyedController({
    name: "token-controller",
    watches: [
      watch(Secret, (secret) => (secret.type === TYPE ? [nameOf(secret)] : [])),
      watch(ServiceAccount, (account, cache) =>
        cache(Secret)
          .index("account", accountKeyOf)
          .get(keyOf(nameOf(account)))
          .map(nameOf),
      ),
    ],
    async reconcile(key, { cache, cluster }) {
      const secret = cache(Secret).get(key);
      const accountName = secret && accountOf(secret);
      if (!secret || !accountName) return;
      const { name, uid, resourceVersion } = secret.metadata;
      // Not from the cache: an account that was created a moment ago must not cost the Secret.
      const account = await cluster.get(ServiceAccount, accountName);
      if (!account || !belongsTo(secret, account)) {
        await cluster.delete(Secret, nameOf(secret), { preconditions: { uid } }).catch((error) => {
          if (!hasReason(error, "NotFound")) throw error;
        });
        return;
      }

      const { token, namespace, "ca.crt": publishedCa } = secret.data ?? {};
      if (token && namespace && publishedCa === base64(rootCa)) return;
      const data = {
        token: token || base64(await issueToken(accountName, name)),
        namespace: namespace || base64(accountName.namespace),
        "ca.crt": base64(rootCa),
      };
      const metadata = { resourceVersion, annotations: { [ACCOUNT_UID]: account.metadata.uid } };
      const change = { type: "merge", body: { metadata, data } } as const;
      const options = { fieldManager: "kube-controller-manager" };
      await cluster.patch(Secret, nameOf(secret), change, options);
    },
  });
}
