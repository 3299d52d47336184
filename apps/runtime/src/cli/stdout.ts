import { writeFileSync } from "node:fs";
import { Socket } from "node:net";

/** A reader that has seen enough, such as `head`, has lost nothing. */
const READER_LEFT = ["EPIPE", "ECONNRESET"];

let isBroken = false;
let onCut: (error: Error) => void = () => {};

/** Hears, at most once, that output was lost. The command goes on, so that no rollout stops half way. */
export function onOutputCut(listener: (error: Error) => void): void {
  onCut = listener;
  process.stdout.on("error", fail);
}

/** Writes nothing after a failure, so that the output is never one with a hole in it. */
export function writeOutput(text: string): void {
  if (isBroken) return;
  const { fd } = process.stdout;
  try {
    // Pipes and terminals are sockets. Node's stream for a file takes a short write for a whole one.
    if (process.stdout instanceof Socket) process.stdout.write(text);
    else writeFileSync(fd, text);
  } catch (error) {
    fail(error as Error);
  }
}

function fail(error: NodeJS.ErrnoException): void {
  if (!isBroken && !READER_LEFT.includes(error.code ?? "")) onCut(error);
  isBroken = true;
}
