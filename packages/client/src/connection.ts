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

/** PEM text, or the file that holds it and may be rewritten. */
export type Pem = string | Readonly<{ file: string }>;

/** Whom to act as. The real user needs the right to impersonate each part. */
export type Impersonation = Readonly<{
  user: string;
  uid?: string;
  groups?: readonly string[];
  extra?: Readonly<Record<string, readonly string[]>>;
}>;

/** How to reach a cluster, and as whom. */
export type Connection = Readonly<{
  /** The context's name, or what stands in for it. */
  name: string;
  server: URL;
  /** The namespace of objects that name none. */
  namespace: string;
  /** Without it, the environment decides. */
  proxy?: URL;
  tls: Readonly<{ ca?: string; serverName?: string; isInsecure?: boolean }>;
  user: Readonly<{
    token?: string;
    tokenFile?: string;
    /** `name:password`, for basic authentication. */
    login?: string;
    certificate?: Readonly<{ cert: Pem; key: Pem }>;
    exec?: ExecPlugin;
  }>;
  impersonate?: Impersonation;
}>;

/** `INVALID_KUBECONFIG` is the user's input. The others mean that the cluster is out of reach. */
export class ConnectionError extends SlipwayError<
  "INVALID_KUBECONFIG" | "NO_CREDENTIALS" | "UNREACHABLE"
> {
  override readonly name = "ConnectionError";
}

export function invalidKubeconfig(message: string): ConnectionError {
  return new ConnectionError("INVALID_KUBECONFIG", message);
}
