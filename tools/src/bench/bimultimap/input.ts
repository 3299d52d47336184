import { type Key, type Labels, parseSelector, type Selector } from "@slipway/bimultimap";
import { inBatches, seededRandom, times } from "../inputs.js";

export type Pod = Key & Readonly<{ labels: Labels }>;
export type Service = Key & Readonly<{ text: string; selector: Selector }>;

export type IndexInput = Readonly<{
  objects: Pod[][];
  selectors: Service[][];
  newObjects: Pod[][];
  newSelectors: Service[][];
  /** These have no positive requirement, so both sides must scan. */
  broadSelectors: Service[][];
}>;

const PODS_PER_APP = 20;
const NAMESPACES = 50;
const TIERS = ["web", "api", "db"];

/**
 * Apps of 20 pods with one selector each, over 50 namespaces. With `uniqueLabels` each pod also has
 * a label of its own, as those of a StatefulSet do; without, an app's pods have two label sets.
 */
export function createInput(size: number, uniqueLabels: boolean): IndexInput {
  const apps = size / PODS_PER_APP;
  const random = seededRandom();
  const pod = (app: number, name: string, version: string): Pod => ({
    namespace: `team-${app % NAMESPACES}`,
    name,
    labels: {
      app: `app-${app}`,
      tier: TIERS[app % TIERS.length] ?? "",
      version,
      ...(uniqueLabels && { "statefulset.kubernetes.io/pod-name": name }),
    },
  });
  const service = (app: number, name: string, text: string): Service => ({
    namespace: `team-${app % NAMESPACES}`,
    name,
    text,
    selector: parseSelector(text),
  });
  // A stride that is coprime to the count visits every app once, and neighbours far apart.
  const scatteredApp = (n: number): number => (n * 37) % apps;
  const input = {
    objects: inBatches(
      times(size, (n) => pod(scatteredApp(n), `pod-${n}`, `v${random(2)}`)),
      200,
    ),
    selectors: inBatches(
      times(apps, (n) => service(n, `service-${n}`, `app=app-${n}`)),
      50,
    ),
    newObjects: inBatches(
      times(apps, (n) => pod(scatteredApp(n), `new-${n}`, "v2")),
      10,
    ),
    newSelectors: inBatches(
      times(apps, scatteredApp).map((app) =>
        service(app, `new-${app}`, `app=app-${app},version in (v1,v2)`),
      ),
      10,
    ),
    broadSelectors: inBatches(
      times(NAMESPACES, (n) => service(n, `broad-${n}`, "version!=v0")),
      5,
    ),
  };
  // Through JSON, so that strings are flat and unshared, as they are when read from an API server.
  return JSON.parse(JSON.stringify(input));
}
