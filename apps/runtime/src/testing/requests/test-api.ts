// Faults and the request log over HTTP, for tests in other languages.
import { getOwn, isJsonObject, type JsonValue, messageOf } from "@slipway/core";
import { badRequest, methodNotAllowed, notServed } from "../../conventions/api-errors.js";
import type { AdminHandler } from "../../server/router.js";
import { checkFields } from "../checks.js";
import type { Fault, RequestMatch } from "./faults.js";
import type { Injection, Traffic } from "./traffic.js";

type Call = Readonly<{ traffic: Traffic; id: string; body: JsonValue | undefined }>;

const ANYTHING = ["given", () => true] as const;

/** By path, and then by method. */
const ROUTES: Readonly<Record<string, Readonly<Record<string, (call: Call) => object>>>> = {
  requests: {
    GET: ({ traffic }) => ({ requests: traffic.requests }),
    DELETE({ traffic }) {
      traffic.clearRequests();
      return { requests: [] };
    },
  },
  faults: {
    GET: ({ traffic }) => ({ faults: traffic.injections.map(describe) }),
    POST({ traffic, body }) {
      checkFields(body, "body", { match: ANYTHING, fault: ANYTHING });
      const { match, fault } = isJsonObject(body) ? body : {};
      const injection = traffic.inject(match as RequestMatch, fault as Fault) as Injection;
      return describe(injection, traffic.injections.length - 1);
    },
  },
  "faults/ID": {
    GET: (call) => describe(find(call), Number(call.id) - 1),
    DELETE(call) {
      find(call).remove();
      return describe(find(call), Number(call.id) - 1);
    },
  },
};

export function testApi(traffic: Traffic): AdminHandler {
  return (method, path, body) => {
    const [, id = ""] = /\/(\d+)$/.exec(path) ?? [];
    const route = getOwn(ROUTES, path.replace(/\/\d+$/, "/ID"));
    if (!route) throw notServed();
    const handler = route[method];
    if (!handler) throw methodNotAllowed();
    if (id && !traffic.injections[Number(id) - 1]) throw notServed();
    try {
      return handler({ traffic, id, body });
    } catch (error) {
      throw badRequest(messageOf(error));
    }
  };
}

function find({ traffic, id }: Call): Injection {
  return traffic.injections[Number(id) - 1] as Injection;
}

function describe({ match, fault, met, isRemoved }: Injection, index: number): object {
  return { id: index + 1, match, fault, met, removed: isRemoved };
}
