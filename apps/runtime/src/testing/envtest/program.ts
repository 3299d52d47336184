import { messageOf, SlipwayError } from "@slipway/core";

/** Resolves once it is serving, with the way to stop it. */
export type Start = (args: readonly string[]) => Promise<() => Promise<void>>;

/** Runs a server as this process, until SIGTERM or SIGINT. The exit code is 2 for bad flags. */
export async function runProgram(name: string, start: Start): Promise<never> {
  const interrupted = new Promise((resolve) =>
    process.on("SIGTERM", resolve).on("SIGINT", resolve),
  );
  // A suite that has ended no longer reads what it attached.
  process.stderr.on("error", () => {});
  try {
    const stop = await start(process.argv.slice(2));
    await interrupted;
    await stop();
    process.exit(0);
  } catch (error) {
    for (const line of messageOf(error).split("\n")) console.error(`${name} (slipway): ${line}`);
    process.exit(error instanceof SlipwayError && error.code === "BAD_USAGE" ? 2 : 1);
  }
}
