import { hash, randomBytes } from "node:crypto";
import { type KubeObject, timestamp } from "@slipway/client";
import type { Clock, JsonObject } from "@slipway/core";
import { badRequest } from "../conventions/api-errors.js";
import {
  AUTHENTICATED,
  MASTERS,
  type RequestInfo,
  type User,
} from "../conventions/request-info.js";
import type { Access } from "../engine/hooks.js";
import { derived, parsed } from "../engine/state/parsed.js";
import type { State } from "../engine/state/state.js";
import type {
  SelfSubjectRulesReview,
  SubjectAccessReview,
  TokenReview,
} from "../structs/generated/types.js";
import { reviewAccess, reviewRules } from "./access-reviews.js";
import { AccountTokens, type TokenOptions, type TokenSpec } from "./account-tokens.js";
import { denial, RBAC_STORAGES, Rbac } from "./rbac.js";
import { ANONYMOUS, authenticated } from "./users.js";

/** Tokens are looked up by digest, so the time that takes says nothing about them. */
const digestOf = (token: string): string => hash("sha256", token, "base64");

export type AccessOptions = TokenOptions &
  Readonly<{
    /** Whoever is authenticated may do anything, whatever the stored roles say. */
    allowsAll?: boolean;
    /** A request without credentials is judged as `system:anonymous`, and not refused at once. */
    allowsAnonymous?: boolean;
    /** Users by their bearer tokens. */
    staticTokens?: ReadonlyMap<string, User>;
  }>;

/** Stands in for `allowsAll`, so that reviews and the checks against escalation agree with it. */
const GRANT_TO_ALL = JSON.stringify({
  kind: "ClusterRoleBinding",
  // No stored binding can have this name.
  metadata: { name: "authorization-mode/AlwaysAllow" },
  roleRef: { kind: "ClusterRole", name: "cluster-admin" },
  subjects: [{ kind: "Group", name: AUTHENTICATED }],
});

/** Authentication by token, and authorisation by the roles in the state. */
export class AccessControl implements Access {
  readonly anonymous: User | undefined;
  /** The stored roles and bindings, and any that the options imply. */
  readonly roles: () => Readonly<{ json: string }>[];
  readonly #users = new Map<string, User>();
  readonly #accounts: AccountTokens;
  readonly #clock: Clock;
  readonly #rbac: () => Rbac;

  constructor(state: State, clock: Clock, options: AccessOptions = {}) {
    const { allowsAll, allowsAnonymous, staticTokens = [] } = options;
    if (allowsAnonymous) this.anonymous = authenticated({ username: ANONYMOUS, groups: [] });
    for (const [token, user] of staticTokens) this.#users.set(digestOf(token), user);
    this.#clock = clock;
    this.#accounts = new AccountTokens(state, clock, options);
    const stored = () => RBAC_STORAGES.flatMap((storage) => state.collection(storage).all());
    const implied = allowsAll ? [{ json: GRANT_TO_ALL }] : [];
    this.roles = () => [...stored(), ...implied];
    this.#rbac = derived(state, RBAC_STORAGES, () => {
      const others: KubeObject[] = implied.map(({ json }) => JSON.parse(json));
      return new Rbac([...stored().map(parsed<KubeObject>), ...others]);
    });
  }

  tokenFor(user: User): string {
    const token = randomBytes(24).toString("base64url");
    this.#users.set(digestOf(token), user);
    return token;
  }

  async authenticate(token: string): Promise<User | undefined> {
    const result = await this.#verify(token, this.#accounts.audiences);
    return "user" in result ? result.user : undefined;
  }

  allows(info: RequestInfo): boolean {
    return info.user.groups.includes(MASTERS) || this.#rbac().decide(info).allowed;
  }

  authorize(info: RequestInfo): void {
    // The admin's requests need not wait for the roles to be parsed.
    if (info.user.groups.includes(MASTERS)) return;
    const { allowed, reason } = this.#rbac().decide(info);
    if (!allowed) throw denial(info, reason);
  }

  async answer(kind: string, question: JsonObject, info: RequestInfo): Promise<JsonObject> {
    // The round trip drops what is undefined, and shares nothing with the roles.
    return JSON.parse(JSON.stringify(await this.#answer(kind, question, info)));
  }

  async #answer(kind: string, question: JsonObject, info: RequestInfo): Promise<object> {
    const { user, namespace, name } = info;
    const creationTimestamp = timestamp(this.#clock.now());
    switch (kind) {
      case "SelfSubjectReview":
        return { metadata: { creationTimestamp }, status: { userInfo: user } };
      case "SelfSubjectRulesReview":
        return reviewRules(this.#rbac(), question as SelfSubjectRulesReview, info);
      case "TokenReview":
        return this.#reviewToken(question as TokenReview);
      case "TokenRequest": {
        const issued = await this.#accounts.issue(
          namespace,
          name,
          (question.spec ?? {}) as TokenSpec,
        );
        return { metadata: { name, namespace, creationTimestamp }, ...issued };
      }
      default: {
        const metadata = namespace ? { namespace } : {};
        return {
          metadata,
          ...reviewAccess(this.#rbac(), kind, question as SubjectAccessReview, info),
        };
      }
    }
  }

  async #reviewToken({ spec }: TokenReview): Promise<object> {
    if (!spec.token) throw badRequest("token is required for TokenReview in authentication");
    const result = await this.#verify(spec.token, spec.audiences ?? this.#accounts.audiences);
    return {
      spec,
      status: "user" in result ? { authenticated: true, ...result } : { user: {}, ...result },
    };
  }

  async #verify(token: string, audiences: string[]): ReturnType<AccountTokens["verify"]> {
    const ours = audiences.filter((it) => this.#accounts.audiences.includes(it));
    const user = ours.length > 0 && this.#users.get(digestOf(token));
    return user ? { user, audiences: ours } : this.#accounts.verify(token, audiences);
  }
}
