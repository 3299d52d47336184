import { getOwn } from "@slipway/core";
import type { EncodedUse } from "../api/kinds.js";
import type { Ledger } from "../api/ledger.js";
import { formatAbout } from "../booking/amounts.js";
import type { Supply } from "../booking/supply.js";
import { type Account, Accounts } from "../policy/accounts.js";
import { PastUse } from "../policy/past-use.js";
import { readPolicy } from "../policy/policy.js";
import type { ShareUse, TeamSummary } from "./data.js";
import { measureOf } from "./measure.js";

type Books = Readonly<{ ledger: Ledger; past: EncodedUse | undefined; now: number }>;

/** Each team's use against its share. */
export function describeTeams(supply: Supply, { ledger, past, now }: Books): TeamSummary[] {
  const accounts = new Accounts(readPolicy(supply), ledger.values(), new PastUse(past)).all();
  return accounts.map((account) => {
    const { window } = account.share.spec;
    const resources = account.resources.map((name) => describeUse(account, name, now));
    return { namespaces: account.namespaces, ...(window && { window }), resources };
  });
}

function describeUse({ share, use }: Account, resource: string, now: number): ShareUse {
  const peakText = getOwn(share.spec.peak ?? {}, resource);
  const averageText = getOwn(share.spec.average ?? {}, resource);
  const measure = (amount: Record<string, bigint>) =>
    measureOf(getOwn(amount, resource) ?? 0n, peakText ?? averageText);
  const ahead = { start: now, end: Math.max(now + 1, use.latestTime ?? now) };
  const peaks = {
    resource,
    now: measure(use.at(now)),
    peak: measure(use.max(ahead)),
    ...(peakText !== undefined && { peakLimit: measure(share.peak) }),
  };
  if (averageText === undefined) return peaks;

  const sum = getOwn(use.busiest([ahead], share.window), resource)?.sum ?? 0n;
  const length = BigInt(share.window);
  const { value } = measureOf(sum / length, averageText);
  const average = { value, text: formatAbout(sum, length, averageText) };
  const averageLimit = measureOf(getOwn(share.average, resource) ?? 0n, averageText);
  return { ...peaks, average, averageLimit };
}
