import { parseSelector } from "@slipway/bimultimap";
import {
  apiVersionOf,
  type Cluster,
  hasReason,
  type KubeObject,
  type Resource,
} from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { messageOf } from "@slipway/core";
import { qualified } from "../../conventions/resources.js";
import type { Table } from "../../kinds/kind.js";
import { EXIT, UsageError } from "../exit.js";
import { findResource, getObject, splitReference } from "../lookup.js";
import type { TargetFlags } from "../options.js";
import { withTarget } from "../target.js";
import { formatColumns, note, print, printable, printJson } from "../terminal.js";

type GetFlags = TargetFlags &
  Readonly<{ namespace?: string; allNamespaces?: boolean; selector?: string; output?: string }>;

export async function get(flags: GetFlags, first = "", second?: string): Promise<number> {
  const [kind, name] = splitReference(first, second);
  const { allNamespaces, selector: labelSelector = "", output } = flags;
  if (name === "") throw new UsageError("The name is empty. Leave it out to list every object.");
  if (name !== undefined && (allNamespaces || labelSelector)) {
    throw new UsageError("-A and -l choose among objects. Leave them out, or leave out the name.");
  }
  try {
    parseSelector(labelSelector);
  } catch (error) {
    throw new UsageError(`-l: ${messageOf(error)}`);
  }

  return withTarget(flags, "read", async ({ cluster, namespace: usual }) => {
    const resource = await findResource(cluster, kind);
    const namespace = allNamespaces || !resource.namespaced ? "" : flags.namespace || usual;
    const items =
      name === undefined
        ? (await cluster.list(resource, { namespace, labelSelector })).items
        : [await getObject(cluster, resource, { namespace, name })];

    const result = name === undefined ? { apiVersion: "v1", kind: "List", items } : items[0];
    if (output === "json") printJson(result);
    else if (output === "yaml") await printYaml(result);
    else if (items.length === 0)
      note(`No ${resource.plural} found${namespace && ` in ${namespace}`}.`);
    else
      printTable(await tableOf(cluster, resource), items, resource.namespaced && namespace === "");
    return EXIT.done;
  });
}

async function printYaml(value: unknown): Promise<void> {
  const { dump } = await import("js-yaml");
  print(printable(dump(value, { noRefs: true, lineWidth: -1 }).trimEnd()));
}

/** Undefined for a kind that is neither built in nor defined by a CRD that we may read. */
async function tableOf(cluster: Cluster, resource: Resource): Promise<Table | undefined> {
  const { builtinKind } = await import("../../kinds/builtin-kind.js");
  const builtin = builtinKind(apiVersionOf(resource), resource.kind);
  if (builtin) return builtin.table;
  const name = qualified(resource.plural, resource.group);
  const crd = await cluster
    .get(CustomResourceDefinition, { namespace: "", name })
    .catch((error) => {
      if (!hasReason(error, "Forbidden")) throw error;
    });
  const { customKind } = await import("../../kinds/custom-kind.js");
  return crd ? customKind(crd, resource.version).table : undefined;
}

function printTable(
  table: Table | undefined,
  objects: KubeObject[],
  showsNamespace: boolean,
): void {
  const now = Date.now();
  const isShown = (_: unknown, column: number): boolean => !table?.columns[column]?.priority;
  const headings = table?.columns.map(({ name }) => name.toUpperCase()) ?? ["NAME"];
  const rows = objects.map((object) => {
    const cells = table?.row(object, now).cells ?? [object.metadata.name];
    return [object.metadata.namespace, ...cells.filter(isShown)].map((cell) => String(cell ?? ""));
  });
  const all = [["NAMESPACE", ...headings.filter(isShown)], ...rows];
  print(formatColumns(all.map((row) => row.slice(showsNamespace ? 0 : 1))));
}
