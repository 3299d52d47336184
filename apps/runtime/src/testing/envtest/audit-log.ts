import { randomUUID } from "node:crypto";
import { mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@slipway/core";
import type { RequestInfo } from "../../conventions/request-info.js";
import { nameIn } from "../../server/intercept.js";
import type { Exchange } from "../../server/request/exchange.js";
import { parseRoute } from "../../server/request/route.js";
import type { RouterOptions } from "../../server/router.js";
import { isRecorded, parsePolicy } from "./audit-policy.js";
import { readFlagFile } from "./credential-flags.js";
import type { ApiServerFlags } from "./flag-tables.js";
import { refuseFlag } from "./flags.js";

const STDOUT = 1;

const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/** Appends an `Event` for each stage of a request. Undefined without both a policy and a path. */
export function auditLogOf(flags: ApiServerFlags): RouterOptions["onIdentified"] {
  const policy = readFlagFile(flags, "audit-policy-file", parsePolicy);
  const path = flags.text("audit-log-path");
  if (!policy || !path) return undefined;
  const file = path === "-" ? STDOUT : openLog(path);

  return (exchange, info) => {
    const { response } = exchange;
    const common = describe(exchange, info);
    const record = (stage: string, extra?: object): void => {
      if (!isRecorded(policy, info, stage)) return;
      const event = { ...common, stage, ...extra, stageTimestamp: microTime() };
      writeFileSync(file, `${JSON.stringify(event)}\n`);
    };
    const status = (code: number) => ({ responseStatus: { metadata: {}, code } });
    record("RequestReceived");
    exchange.onWatch = () => record("ResponseStarted", status(200));
    response.once("close", async () => {
      const { objectRef } = common;
      const isNamedInBody = objectRef && info.verb === "create" && response.statusCode === 201;
      if (isNamedInBody) objectRef.name ??= (await nameIn(exchange)) || undefined;
      record("ResponseComplete", status(response.statusCode));
    });
  };
}

function openLog(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, "a", 0o600);
  } catch (error) {
    throw refuseFlag("audit-log-path", messageOf(error));
  }
}

function describe({ request, path }: Exchange, info: RequestInfo) {
  const objectRef = {
    resource: info.resource,
    namespace: info.namespace || undefined,
    name: info.name || undefined,
    apiGroup: info.group || undefined,
    apiVersion: parseRoute(path)?.version,
    subresource: info.subresource || undefined,
  };
  return {
    kind: "Event",
    apiVersion: "audit.k8s.io/v1",
    level: "Metadata",
    auditID: randomUUID(),
    requestURI: request.url,
    verb: info.verb,
    user: info.user,
    sourceIPs: [request.socket.remoteAddress],
    userAgent: request.headers["user-agent"],
    objectRef: info.path === undefined ? objectRef : undefined,
    requestReceivedTimestamp: microTime(),
  };
}
