import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { messageOf } from "@slipway/core";
import { ConnectionError, type ExecPlugin } from "../connection.js";
import { parseYaml } from "../kubeconfig/yaml.js";
import type { Credential } from "./credentials.js";

export async function runPlugin(plugin: ExecPlugin, signal: AbortSignal): Promise<Credential> {
  const { command, args, apiVersion, cluster, installHint = "" } = plugin;
  const failed = (why: string) =>
    new ConnectionError("NO_CREDENTIALS", `The kubeconfig's plugin ${command} ${why}`.trim());
  const interactive = plugin.mayPrompt && process.stdin.isTTY === true;
  const info = JSON.stringify({
    apiVersion,
    kind: "ExecCredential",
    spec: { interactive, cluster },
  });
  const child = spawn(command, args, {
    env: { ...process.env, ...plugin.env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    signal,
  });
  const [output, [exitCode]] = await Promise.all([text(child.stdout), once(child, "close")]).catch(
    (error) => {
      const isMissing = error.code === "ENOENT";
      throw failed(isMissing ? `is not installed. ${installHint}` : `failed: ${messageOf(error)}`);
    },
  );
  if (exitCode !== 0) throw failed(`exited with ${exitCode}. You may need to log in again.`);

  const status = statusIn(output);
  const { token, clientCertificateData: cert, clientKeyData: key } = status;
  const certificate = cert && key ? { cert, key } : undefined;
  if (!token && !certificate) {
    throw failed("printed no ExecCredential with a token, or with a certificate and its key.");
  }
  const expiresAt = Date.parse(status.expirationTimestamp ?? "") || Infinity;
  return { authorization: token && `Bearer ${token}`, certificate, expiresAt };
}

/** A parse error would quote the output, which is a secret. */
function statusIn(output: string): Partial<Record<string, string>> {
  try {
    return (parseYaml(output) as { status?: Record<string, string> }).status ?? {};
  } catch {
    return {};
  }
}
