import { invalid } from "../../../conventions/api-errors.js";
import type { Change } from "../../../kinds/kind.js";
import type { WriteJob } from "./write-job.js";

/** Uncapped, a body of empty list items would earn a refusal over a hundred times its size. */
const MAX_CAUSES = 1000;

export async function refuseIfInvalid(
  change: Change,
  name: string,
  { kind, context }: WriteJob,
): Promise<void> {
  const causes = await kind.validate(change, context);
  if (causes.length > 0) throw invalid(kind.resource, name, causes.slice(0, MAX_CAUSES));
}
