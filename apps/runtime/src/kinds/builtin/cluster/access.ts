// Kinds that govern clients. They are only stored: nothing is throttled or signed.
import { pathSegment } from "../../validation/names.js";
import { countsSpec, filling, type Group, IGNORES_METADATA } from "../rules.js";

const FLOW_CONTROL = { ...countsSpec, statusIgnores: IGNORES_METADATA };

export const access: Group = {
  defaults: {
    FlowSchemaSpec(spec) {
      spec.matchingPrecedence ||= 1000;
    },
    ExemptPriorityLevelConfiguration: filling({ nominalConcurrencyShares: 0, lendablePercent: 0 }),
    LimitedPriorityLevelConfiguration: filling({
      nominalConcurrencyShares: 30,
      lendablePercent: 0,
    }),
    QueuingConfiguration(queuing) {
      queuing.queues ||= 64;
      queuing.handSize ||= 8;
      queuing.queueLengthLimit ||= 50;
    },
  },
  kinds: {
    FlowSchema: FLOW_CONTROL,
    PriorityLevelConfiguration: FLOW_CONTROL,
    CertificateSigningRequest: { name: pathSegment },
  },
};
