// The drivers in tools/peers talk in lines of JSON. One reads its input and reports what it has
// built. Then it takes a sample whenever it is asked, so that the two sides can take turns.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Measurement, Sampler } from "./compare.js";

export type Peer = Readonly<{
  /** The heap that each of its structures takes. */
  bytes: Record<string, number>;
  /** What each case gives, where a checksum would say too little. */
  results: Record<string, string>;
  sampler(name: string): Sampler;
  close(): void;
}>;

export async function startPeer(
  command: string,
  args: readonly string[],
  input: object,
): Promise<Peer> {
  const driver = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(driver.stdout)[Symbol.asyncIterator]();
  async function ask<Answer>(question: object): Promise<Answer> {
    driver.stdin.write(`${JSON.stringify(question)}\n`);
    const { done, value } = await lines.next();
    if (done) throw new Error(`${command} ended without an answer.`);
    return JSON.parse(value);
  }
  return {
    ...(await ask<Pick<Peer, "bytes" | "results">>(input)),
    sampler: (name) => (leastMs) => ask<Measurement>({ name, leastMs }),
    close: () => void driver.stdin.end(),
  };
}
