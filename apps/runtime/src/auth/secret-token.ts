import type { ObjectName } from "@slipway/client";
import { SYSTEM } from "../conventions/request-info.js";
import type { Access } from "../engine/hooks.js";
import { MAX_SECONDS } from "./account-tokens.js";

/** An account's token for a Secret to hold. It lasts as long as both of them do. */
export async function secretToken(
  access: Access,
  account: ObjectName,
  secret: string,
): Promise<string> {
  const spec = { expirationSeconds: MAX_SECONDS, boundObjectRef: { kind: "Secret", name: secret } };
  const target = { group: "", resource: "serviceaccounts", subresource: "token", ...account };
  const info = { user: SYSTEM, verb: "create", ...target };
  const { status } = await access.answer("TokenRequest", { spec }, info);
  return (status as { token: string }).token;
}
