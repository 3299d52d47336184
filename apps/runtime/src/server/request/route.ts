import { badRequest } from "../../conventions/api-errors.js";

/** A path under `/api` or `/apis`. What it leaves out is "". */
export type Route = Readonly<{
  group: string;
  version: string;
  namespace: string;
  plural: string;
  name: string;
  subresource: string;
  /** The old way to watch, with `watch` in the path. */
  isWatchPath: boolean;
}>;

/** `/namespaces/a/status` is the status of a namespace, not a resource inside it. */
const NAMESPACE_SUBRESOURCES = ["status", "finalize"];

function decodeSegment(segment: string): string {
  let decoded: string;
  try {
    decoded = segment.includes("%") ? decodeURIComponent(segment) : segment;
  } catch {
    throw badRequest(`the path has a malformed escape in ${JSON.stringify(segment)}`);
  }
  if (decoded.includes("/")) throw badRequest("a name may not contain '/'");
  return decoded;
}

export function parseRoute(path: string): Route | undefined {
  const [root, ...segments] = path.split("/").filter(Boolean).map(decodeSegment);
  if (root !== "api" && root !== "apis") return undefined;
  const group = root === "api" ? "" : (segments.shift() ?? "");
  const version = segments.shift() ?? "";
  const isWatchPath = segments[0] === "watch" && segments.length > 1;
  if (isWatchPath) segments.shift();
  const isInNamespace =
    segments[0] === "namespaces" &&
    segments.length > 2 &&
    !NAMESPACE_SUBRESOURCES.includes(segments[2] ?? "");
  const [, namespace = ""] = isInNamespace ? segments.splice(0, 2) : [];
  const [plural = "", name = "", ...rest] = segments;
  return { group, version, namespace, plural, name, subresource: rest.join("/"), isWatchPath };
}
