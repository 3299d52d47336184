import { writeLaunchers } from "../../testing/envtest/launchers.js";
import { wantedNodes } from "../../testing/envtest/node-count.js";
import { EXIT, UsageError } from "../exit.js";
import { writeOutput } from "../stdout.js";

export async function envtest(): Promise<number> {
  if (process.platform === "win32") throw new UsageError("The launchers need a POSIX shell.");
  // The launchers read it too, but envtest hides what they say.
  wantedNodes(process.env);
  writeOutput(`${await writeLaunchers(process.env)}\n`);
  return EXIT.done;
}
