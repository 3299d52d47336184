import { checkOperation, type Operation } from "./operations.js";
import { checkScenario, type Scenario } from "./scenarios.js";

export function check(testCase: unknown): void {
  const parsed = testCase as Scenario | Operation;
  try {
    if ("steps" in parsed) checkScenario(parsed);
    else checkOperation(parsed);
  } catch (error) {
    throw new Error(`${parsed.name}: ${(error as Error).message}`, { cause: error });
  }
}
