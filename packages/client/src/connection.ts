import { SlipwayError } from "@slipway/core";

export type ExecPlugin = Readonly<{
  command: string;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  apiVersion: string;
  installHint?: string;
  mayPrompt: boolean;
  /** What to tell the plugin about the cluster, if it asked. */
  cluster?: object;
}>;

/** How to reach a cluster, and as whom. */
export type Connection = Readonly<{
  /** The context's name, or what stands in for it. */
  name: string;
  server: URL;
  /** The namespace of objects that name none. */
  namespace: string;
  tls: Readonly<{ ca?: Buffer; servername?: string; rejectUnauthorized?: boolean }>;
  user: Readonly<{
    token?: string;
    tokenFile?: string;
    cert?: Buffer;
    key?: Buffer;
    exec?: ExecPlugin;
    /** Impersonation and basic authentication. */
    headers?: Readonly<Record<string, string | string[]>>;
  }>;
}>;

/** `INVALID_KUBECONFIG` is the user's input. The others mean that the target is out of reach. */
export class ConnectionError extends SlipwayError<
  "INVALID_KUBECONFIG" | "NO_CREDENTIALS" | "UNREACHABLE"
> {
  override readonly name = "ConnectionError";
}
