import { CelScalar, celFunc, celList, celMethod } from "@bufbuild/cel";
import { labelValueProblems } from "@slipway/bimultimap";
import { getOwn } from "@slipway/core";
import type { TextRule } from "../../validation/field.js";
import { formatTest } from "../../validation/formats.js";
import {
  asPrefix,
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  qualifiedName,
} from "../../validation/names.js";
import { optional, tagged, untag } from "../values.js";

const { DYN, STRING } = CelScalar;

const asRule = (format: string) => (text: string) =>
  formatTest(format)?.(text) ? [] : [`invalid ${format}`];

const NAMED_FORMATS: Record<string, TextRule> = {
  dns1123Label: dnsLabel,
  dns1123Subdomain: dnsSubdomain,
  dns1035Label,
  qualifiedName,
  dns1123LabelPrefix: asPrefix(dnsLabel),
  dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  labelValue: labelValueProblems,
  ...Object.fromEntries(["uri", "uuid", "byte", "date", "datetime"].map((f) => [f, asRule(f)])),
};

export const formatFunctions = [
  ...Object.keys(NAMED_FORMATS).map((name) =>
    celFunc(`format.${name}`, [], DYN, () => tagged("format", name)),
  ),
  celFunc("format.named", [STRING], DYN, (name) =>
    optional(getOwn(NAMED_FORMATS, name) && tagged("format", name)),
  ),
  celMethod("validate", DYN, [STRING], DYN, function (text) {
    const rule = getOwn(NAMED_FORMATS, String(untag("format", this)));
    if (!rule) throw new Error("no such overload");
    const problems = rule(text);
    return optional(problems.length > 0 ? celList(problems) : undefined);
  }),
];
