import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomUUID,
} from "node:crypto";
import { timestamp } from "@slipway/client";
import { type Clock, getOwn } from "@slipway/core";
import { badRequest, conflict, invalid, notFound } from "../conventions/api-errors.js";
import type { User } from "../conventions/request-info.js";
import { parsed } from "../engine/state/parsed.js";
import type { State } from "../engine/state/state.js";
import type { StoredObject } from "../engine/stored-object.js";
import type { Pod } from "../structs/generated/types.js";
import { invalidValue } from "../validation/field-errors.js";
import { ensureKey, storedKey } from "./stored-keys.js";
import { accountGroups, accountUsername, authenticated } from "./users.js";

const ISSUER = "https://kubernetes.default.svc.cluster.local";

const DEFAULT_SECONDS = 3600;
const MIN_SECONDS = 600;
export const MAX_SECONDS = 2 ** 32;
/** Allowed past a token's expiry, and past the deletion timestamp of what it is bound to. */
const LEEWAY_SECONDS = 60;
const EXTRA = "authentication.kubernetes.io";

/** By claim. */
const STORAGES = {
  serviceaccount: "serviceaccounts",
  pod: "pods",
  secret: "secrets",
  node: "nodes",
};
const BINDABLE = { Pod: "pod", Secret: "secret", Node: "node" } as const;

type Claim = keyof typeof STORAGES;
type Reference = { name: string; uid?: string };
type Claims = Partial<Record<Claim, Reference>> & { namespace: string; serviceaccount: Reference };

export type TokenSpec = Readonly<{
  audiences?: string[] | null;
  expirationSeconds?: number | null;
  boundObjectRef?: { apiVersion?: string; kind?: string; name?: string; uid?: string } | null;
}>;

export type TokenOptions = Readonly<{
  /** The first one issues, and all are accepted. */
  issuers?: readonly string[];
  /** Those of the API itself. By default, the issuers. */
  audiences?: readonly string[];
  /** RSA, or ECDSA on P-256. By default one is made, and kept with the state. */
  signingKey?: KeyObject;
}>;

const algorithmOf = (key: KeyObject) => (key.asymmetricKeyType === "rsa" ? "RS256" : "ES256");

/** Issues and verifies the tokens of ServiceAccounts. */
export class AccountTokens {
  readonly audiences: string[];
  readonly #issuers: string[];
  readonly #givenKey: KeyObject | undefined;
  readonly #state: State;
  readonly #clock: Clock;
  #publicKey: KeyObject | undefined;

  constructor(state: State, clock: Clock, options: TokenOptions) {
    const { issuers = [ISSUER], audiences = issuers, signingKey } = options;
    this.audiences = [...audiences];
    this.#issuers = [...issuers];
    this.#givenKey = signingKey;
    this.#state = state;
    this.#clock = clock;
  }

  /** The `spec`, with its defaults, and the `status` of a TokenRequest. */
  async issue(namespace: string, name: string, spec: TokenSpec) {
    const account = this.#find("serviceaccount", namespace, name);
    const audiences = spec.audiences?.length ? spec.audiences : this.audiences;
    const expirationSeconds = spec.expirationSeconds ?? DEFAULT_SECONDS;
    checkLifetime(expirationSeconds);
    const { boundObjectRef = null } = spec;
    const bound = boundObjectRef && this.#bind(account, boundObjectRef);
    const claims: Claims = { namespace, serviceaccount: { name, uid: account.uid }, ...bound };

    const { SignJWT } = await import("jose");
    const key = this.#givenKey ?? (await this.#storedKey());
    const now = Math.floor(this.#clock.now() / 1000);
    const token = await new SignJWT({ "kubernetes.io": claims })
      .setProtectedHeader({ alg: algorithmOf(key) })
      .setIssuer(this.#issuers[0] ?? ISSUER)
      .setSubject(accountUsername(namespace, name))
      .setAudience(audiences)
      .setJti(randomUUID())
      .setIssuedAt(now)
      .setNotBefore(now)
      .setExpirationTime(now + expirationSeconds)
      .sign(key);
    const expirationTimestamp = timestamp((now + expirationSeconds) * 1000);
    return {
      spec: { audiences, expirationSeconds, boundObjectRef },
      status: { token, expirationTimestamp },
    };
  }

  /** The token's user and those of the audiences that it is for, or why it is not valid. */
  async verify(
    token: string,
    wanted: string[],
  ): Promise<{ user: User; audiences: string[] } | { error: string }> {
    const key = this.#givenKey ?? storedKey(this.#state, "service-accounts")?.key;
    if (!key) return { error: "invalid bearer token" };
    this.#publicKey ??= createPublicKey(key);
    const { jwtVerify } = await import("jose");
    const refuse = (why: string) => ({ error: `[invalid bearer token, ${why}]` });
    const options = {
      algorithms: [algorithmOf(this.#publicKey)],
      issuer: this.#issuers,
      currentDate: new Date(this.#clock.now()),
      clockTolerance: LEEWAY_SECONDS,
    };
    const result = await jwtVerify<{ "kubernetes.io": Claims }>(
      token,
      this.#publicKey,
      options,
    ).catch(({ code }) =>
      code === "ERR_JWT_EXPIRED"
        ? refuse("service account token has expired")
        : { error: "invalid bearer token" },
    );
    if ("error" in result) return result;

    const { aud = [], jti, "kubernetes.io": claims } = result.payload;
    const audiences = wanted.filter((it) => [aud].flat().includes(it));
    if (audiences.length === 0) {
      const list = (items: string[]) => `[${items.map((it) => JSON.stringify(it)).join(" ")}]`;
      return refuse(
        `token audiences ${list([aud].flat())} is invalid for the target audiences ${list(wanted)}`,
      );
    }
    const why = this.#revocation(claims);
    return why ? refuse(why) : { user: userOf(claims, jti), audiences };
  }

  #bind(
    account: StoredObject,
    reference: NonNullable<TokenSpec["boundObjectRef"]>,
  ): Partial<Claims> {
    const { apiVersion = "v1", kind = "", name = "", uid } = reference;
    const claim = apiVersion === "v1" ? getOwn(BINDABLE, kind) : undefined;
    if (!claim) {
      const type = `${apiVersion.includes("/") ? "" : "/"}${apiVersion}, Kind=${kind}`;
      throw badRequest(`cannot bind token to object of type ${type}`);
    }
    const object = this.#find(claim, account.namespace, name);
    const bound: Partial<Claims> = { [claim]: { name, uid: object.uid } };
    if (claim === "pod") {
      const { serviceAccountName = "", nodeName } = parsed<Pod>(object).spec;
      if (serviceAccountName !== account.name) {
        throw badRequest(
          `cannot bind token for serviceaccount "${account.name}" to pod running with different serviceaccount name.`,
        );
      }
      if (nodeName) bound.node = { name: nodeName, uid: this.#get("node", "", nodeName)?.uid };
    }
    if (uid && uid !== object.uid) {
      const why = `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`;
      throw conflict({ group: "", plural: kind }, name, why);
    }
    return bound;
  }

  /** Why the objects that a token names no longer vouch for it. */
  #revocation(claims: Claims): string | undefined {
    for (const claim of Object.keys(STORAGES) as Claim[]) {
      const reference = claims[claim];
      // The Node of a Pod is named only for information.
      if (!reference || (claim === "node" && claims.pod)) continue;
      const object = this.#get(claim, claims.namespace, reference.name);
      if (!object && claim === "serviceaccount")
        return `serviceaccounts "${reference.name}" not found`;
      const deletedAt = object?.isDeleting && parsed<Pod>(object).metadata.deletionTimestamp;
      const isGone = deletedAt && Date.parse(deletedAt) < this.#clock.now() - LEEWAY_SECONDS * 1000;
      if (!object || isGone) return "service account token has been invalidated";
      if (object.uid === reference.uid) continue;
      const [noun, of] =
        claim === "serviceaccount"
          ? ["service account", "claim"]
          : [claim, `service account ${claim} ref claim`];
      return `${noun} UID (${object.uid}) does not match ${of} (${reference.uid})`;
    }
    return undefined;
  }

  #get(claim: Claim, namespace: string, name: string): StoredObject | undefined {
    return this.#state.get(STORAGES[claim], { namespace: claim === "node" ? "" : namespace, name });
  }

  #find(claim: Claim, namespace: string, name: string): StoredObject {
    const object = this.#get(claim, namespace, name);
    if (!object) throw notFound({ group: "", plural: STORAGES[claim] }, name);
    return object;
  }

  async #storedKey(): Promise<KeyObject> {
    const { key } = await ensureKey(this.#state, "service-accounts", () => {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      return { key: privateKey.export({ type: "pkcs8", format: "pem" }).toString() };
    });
    return createPrivateKey(key);
  }
}

function checkLifetime(seconds: number): void {
  if (seconds >= MIN_SECONDS && seconds <= MAX_SECONDS) return;
  const limit = seconds > MAX_SECONDS ? "larger than 2^32 seconds" : "less than 10 minutes";
  const cause = invalidValue(
    "spec.expirationSeconds",
    seconds,
    `may not specify a duration ${limit}`,
  );
  throw invalid({ group: "authentication.k8s.io", kind: "TokenRequest" }, "", [cause]);
}

function userOf(claims: Claims, id: string | undefined): User {
  const { namespace, serviceaccount } = claims;
  const extra: Record<string, string[]> = { [`${EXTRA}/credential-id`]: [`JTI=${id}`] };
  for (const claim of ["pod", "node"] as const) {
    for (const [field, value] of Object.entries(claims[claim] ?? {}))
      extra[`${EXTRA}/${claim}-${field}`] = [value];
  }
  const username = accountUsername(namespace, serviceaccount.name);
  return authenticated({
    username,
    uid: serviceaccount.uid,
    groups: accountGroups(namespace),
    extra,
  });
}
