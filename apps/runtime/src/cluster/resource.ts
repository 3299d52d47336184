// Temporary: importers are moving to the modules below.
import type { Resource } from "@slipway/client";
import * as kinds from "@slipway/client/kinds";

export * from "@slipway/client";
export * from "../conventions/resources.js";
export const CONFIG_MAPS: Resource = kinds.ConfigMap;
export const EVENTS: Resource = kinds.Event;
export const JOBS: Resource = kinds.Job;
export const NAMESPACES: Resource = kinds.Namespace;
export const CRDS: Resource = kinds.CustomResourceDefinition;
