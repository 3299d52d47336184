import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Where a server tells the other commands how to reach it. */
export function kubeconfigPath(folder: string): string {
  return join(folder, "kubeconfig");
}

/** Readers never see half of it, since they take its presence to mean that the server is up. */
export async function publishKubeconfig(folder: string, text: string): Promise<void> {
  const unfinished = `${kubeconfigPath(folder)}.${process.pid}`;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(unfinished, text, { mode: 0o600 });
  await rename(unfinished, kubeconfigPath(folder));
}

export function withdrawKubeconfig(folder: string): Promise<void> {
  return rm(kubeconfigPath(folder), { force: true });
}
