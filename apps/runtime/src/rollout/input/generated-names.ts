import { randomInt } from "node:crypto";
import { type Item, memberOf } from "../objects/member.js";

/** Kubernetes' own choice, which spells no words. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;
const MAX_NAME_LENGTH = 63;

export function generatedName(prefix: string, suffix: string): string {
  return String(prefix).slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}

/** The name is chosen here, not by the server, so that it can be recorded before the object exists. */
export function withFreshName<I extends Item>(item: I): I {
  if (!item.isGenerated) return item;
  const { metadata } = item.object;
  const letters = Array.from({ length: SUFFIX_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]);
  const name = generatedName(metadata.generateName ?? "", letters.join(""));
  return {
    ...item,
    ...memberOf({ ...item.object, metadata: { ...metadata, name } }, item.resource),
  };
}
