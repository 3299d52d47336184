import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { impersonate } from "../../auth/impersonation.js";
import { authenticated } from "../../auth/users.js";
import { badRequest, unauthorized } from "../../conventions/api-errors.js";
import type { User } from "../../conventions/request-info.js";
import type { Access } from "../../engine/hooks.js";

const EXTRA_PREFIX = "impersonate-extra-";

/** Reading a certificate takes longer than most requests do, and a connection keeps its own. */
const certifiedUsers = new WeakMap<TLSSocket, User | undefined>();

/** The user that a request acts as. Rejects with `Unauthorized` if it proves to be nobody. */
export async function identify(request: IncomingMessage, access: Access): Promise<User> {
  const [, token] = /^bearer (\S+)/i.exec(request.headers.authorization ?? "") ?? [];
  const user =
    certified(request.socket as TLSSocket) ??
    (token ? await access.authenticate(token) : anonymous(request, access));
  if (!user) throw unauthorized();
  if (!Object.keys(request.headers).some((name) => name.startsWith("impersonate-"))) return user;
  return impersonate(user, wantedUser(request), access);
}

/** Whoever shows a bad certificate is refused, and not taken for anonymous. */
function anonymous({ socket }: IncomingMessage, access: Access): User | undefined {
  return (socket as TLSSocket).getPeerCertificate().raw ? undefined : access.anonymous;
}

/** A certificate's common name is the user, and its organisations are the groups. */
function certified(socket: TLSSocket): User | undefined {
  if (!socket.authorized) return undefined;
  if (!certifiedUsers.has(socket)) certifiedUsers.set(socket, readCertificate(socket));
  return certifiedUsers.get(socket);
}

function readCertificate(socket: TLSSocket): User | undefined {
  const { CN, O = [] } = socket.getPeerCertificate().subject ?? {};
  const username = [CN].flat().at(-1);
  return username ? authenticated({ username, groups: [O].flat() }) : undefined;
}

function wantedUser({ headersDistinct: headers }: IncomingMessage): User {
  const extras = Object.entries(headers)
    .filter(([name]) => name.startsWith(EXTRA_PREFIX))
    .map(([name, values = []]) => [extraKey(name.slice(EXTRA_PREFIX.length)), values]);
  return {
    username: headers["impersonate-user"]?.[0] ?? "",
    uid: headers["impersonate-uid"]?.[0],
    groups: headers["impersonate-group"] ?? [],
    extra: extras.length > 0 ? Object.fromEntries(extras) : undefined,
  };
}

function extraKey(escaped: string): string {
  try {
    return decodeURIComponent(escaped);
  } catch {
    throw badRequest(`the header Impersonate-Extra-${escaped} has a malformed escape`);
  }
}
