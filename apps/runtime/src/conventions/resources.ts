import { CustomResourceDefinition } from "@slipway/client/kinds";

/** A name with its API group, as messages have it: `deployments.apps`, `Deployment.apps`, `pods`. */
export function qualified(name: string, group: string): string {
  return group === "" ? name : `${name}.${group}`;
}

/** The path under which a group version is served, such as `/apis/apps/v1`. */
export function apiPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

export function isCrd(object: Readonly<{ apiVersion: string; kind: string }>): boolean {
  const { group, kind } = CustomResourceDefinition;
  return object.kind === kind && object.apiVersion.startsWith(`${group}/`);
}
