import { execFileSync } from "node:child_process";

/** Reads one path of the API server that `KUBECONFIG` names. */
export function fetchFromServer<T>(path: string): T {
  const maxBuffer = 64 * 1024 * 1024;
  return JSON.parse(execFileSync("kubectl", ["get", "--raw", path], { maxBuffer }).toString());
}

/** The server's OpenAPI v3 document of each group version, by a path such as `apis/apps/v1`. */
export function fetchOpenApi<Document>(): Map<string, Document> {
  const { paths } = fetchFromServer<{ paths: object }>("/openapi/v3");
  const groupVersions = Object.keys(paths).filter((path) => /^(api|apis\/[^/]+)\/v\w+$/.test(path));
  return new Map(
    groupVersions.sort().map((path) => [path, fetchFromServer(`/openapi/v3/${path}`)]),
  );
}
