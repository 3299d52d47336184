// Some specs expect a Job's Pod to keep running, and others a bare Pod to end. No container runs on
// either side, so the runner tells which from the command. Slipway itself never guesses.
import type { Pod } from "@slipway/client/kinds";
import type { Course } from "@slipway/runtime";

/** With no arguments, the agnhost image pauses. */
const RUNS_ON =
  /sleep (\d{3,}|infinity)|pause|httpd|nginx|serve|netexec|test-webserver|agnhost\S*$/;

export default function pods({ spec }: Pod): Course | undefined {
  if (!spec || spec.restartPolicy === "Always") return undefined;
  const words = spec.containers.flatMap(({ image, command = [], args = [] }) => [
    image,
    ...command,
    ...args,
  ]);
  return RUNS_ON.test(words.join(" ")) ? "ready" : "succeed";
}
