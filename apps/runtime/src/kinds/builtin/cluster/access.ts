// Requests for certificates. Nothing is signed.
import { pathSegment } from "../../validation/names.js";
import type { Group } from "../rules.js";

export const access: Group = { kinds: { CertificateSigningRequest: { name: pathSegment } } };
