import type { KubeObject } from "@slipway/client";

export const HELM_HOOK = "helm.sh/hook";
export const ARGO_HOOK = "argocd.argoproj.io/hook";
export const ARGO_WAVE = "argocd.argoproj.io/sync-wave";

export function isOrderedByArgo({ metadata }: KubeObject): boolean {
  return [ARGO_WAVE, ARGO_HOOK].some((key) => metadata.annotations?.[key] !== undefined);
}
