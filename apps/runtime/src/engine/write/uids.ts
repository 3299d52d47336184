import type { ObjectName } from "@slipway/client";
import type { Body } from "./write-request.js";

/**
 * Gives the uid for an object that may be about to be created, which also seeds its generated name
 * and its addresses. A create has no name but in its body.
 */
export type UidSource = (
  storage: string,
  subject: ObjectName & Readonly<{ body?: Body }>,
) => string;
