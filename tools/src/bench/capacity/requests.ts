import type {
  PolicySpec,
  ReservationSpec,
} from "../../../../apps/runtime/dist/capacity/api/kinds.js";
import { seededRandom } from "../inputs.js";

export const POOL = "gpus";
export const CAPACITY = { cpu: 512, "nvidia.com/gpu": 64 };

export const TEAMS = ["default", "kube-public", "kube-system"];

/** The three averages add up to less than the pool has, so that they, and not it, refuse the most. */
export const SHARES: PolicySpec = {
  shares: [
    {
      namespaces: ["*"],
      peak: { "nvidia.com/gpu": 32 },
      average: { "nvidia.com/gpu": 16 },
      window: "7d",
    },
  ],
};

const HOUR = 3_600_000;
const FIRST_HOUR = Date.parse("2090-01-02T00:00:00Z");

/** The requests ask for about twice what the pool has in this time. */
const CONTESTED_HOURS = 336;

/** `mixed` has fixed starts, deadlines and a few schedules, so that many are refused. */
export type Mix = "mixed" | "earliest-fit";

export function requests(mix: Mix, count: number): ReservationSpec[] {
  const random = seededRandom();
  const at = (hours: number): string => new Date(FIRST_HOUR + hours * HOUR).toISOString();

  return Array.from({ length: count }, (_, index) => {
    const gpus = 1 + random(8);
    const resources = { cpu: gpus * (4 + random(8)), "nvidia.com/gpu": gpus };
    const common = { pool: POOL, resources, duration: `${30 + random(480)}m` };
    if (mix === "earliest-fit") return { ...common, notBefore: at(0) };
    const from = random(CONTESTED_HOURS);
    if (index % 100 === 0) {
      const repeat = { cron: "0 22 * * 1-5", timeZone: "Europe/Berlin", count: 5 };
      return { ...common, notBefore: at(from), repeat };
    }
    if (index % 2 === 0) return { ...common, start: at(from) };
    return { ...common, notBefore: at(from), deadline: at(from + 48) };
  });
}
