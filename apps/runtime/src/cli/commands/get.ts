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
import type { Table } from "../../columns/table.js";
import { qualified } from "../../conventions/resources.js";
import { EXIT, UsageError } from "../exit.js";
import { findCategory, findResource, getObject, splitReference } from "../lookup.js";
import type { TargetFlags } from "../options.js";
import { withTarget } from "../target.js";
import { complain, formatColumns, note, print, printable, printJson } from "../terminal.js";

type GetFlags = TargetFlags &
  Readonly<{ namespace?: string; allNamespaces?: boolean; selector?: string; output?: string }>;

type Listing = Readonly<{ resource: Resource; items: readonly KubeObject[] }>;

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
    const category = await findCategory(cluster, kind);
    const namespace = allNamespaces ? "" : flags.namespace || usual;
    if (category.length > 0) {
      if (name !== undefined) {
        throw new UsageError(
          `"${kind}" stands for several kinds. Name one, or leave out the name.`,
        );
      }
      return getCategory(cluster, category, { namespace, labelSelector }, output);
    }

    const resource = await findResource(cluster, kind);
    const scope = resource.namespaced ? namespace : "";
    const items =
      name === undefined
        ? (await cluster.list(resource, { namespace: scope, labelSelector })).items
        : [await getObject(cluster, resource, { namespace: scope, name })];
    if (output) await printData(name === undefined ? listOf(items) : items[0], output);
    else if (items.length === 0) note(`No ${resource.plural} found${scope && ` in ${scope}`}.`);
    else print(await formatTable(cluster, { resource, items }, { showsNamespace: allNamespaces }));
    return EXIT.done;
  });
}

/** As with kubectl, a kind that may not be listed is an error, and the others are still shown. */
async function getCategory(
  cluster: Cluster,
  resources: readonly Resource[],
  { namespace, labelSelector }: Readonly<{ namespace: string; labelSelector: string }>,
  output: string | undefined,
): Promise<number> {
  let code: number = EXIT.done;
  async function list(resource: Resource): Promise<Listing> {
    try {
      const scope = resource.namespaced ? namespace : "";
      const { items } = await cluster.list(resource, { namespace: scope, labelSelector });
      return { resource, items };
    } catch (error) {
      if (!hasReason(error, "Forbidden")) throw error;
      complain(error.message);
      code = EXIT.failed;
      return { resource, items: [] };
    }
  }
  const listings = (await Promise.all(resources.map(list))).filter(({ items }) => items.length > 0);
  const layout = { showsNamespace: namespace === "", showsKind: true };
  if (output) {
    await printData(listOf(listings.flatMap(({ items }) => items)), output);
  } else if (listings.length === 0) {
    note(`No objects found${namespace && ` in ${namespace}`}.`);
  } else {
    const tables = await Promise.all(listings.map((it) => formatTable(cluster, it, layout)));
    print(tables.join("\n\n"));
  }
  return code;
}

function listOf(items: readonly KubeObject[]) {
  return { apiVersion: "v1", kind: "List", items };
}

async function printData(value: unknown, format: string): Promise<void> {
  if (format === "json") return printJson(value);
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

async function formatTable(
  cluster: Cluster,
  { resource, items }: Listing,
  { showsNamespace, showsKind }: Readonly<{ showsNamespace?: boolean; showsKind?: boolean }>,
): Promise<string> {
  const table = await tableOf(cluster, resource);
  const now = Date.now();
  const prefix = showsKind ? `${qualified(resource.kind.toLowerCase(), resource.group)}/` : "";
  const isShown = (_: unknown, column: number): boolean => !table?.columns[column]?.priority;
  const headings = table?.columns.map(({ name }) => name.toUpperCase()) ?? ["NAME"];
  const rows = items.map((object) => {
    const cells = table?.row(object, now).cells ?? [object.metadata.name];
    const [name, ...others] = cells.filter(isShown).map((cell) => String(cell ?? ""));
    return [object.metadata.namespace ?? "", prefix + name, ...others];
  });
  const all = [["NAMESPACE", ...headings.filter(isShown)], ...rows];
  return formatColumns(all.map((row) => row.slice(showsNamespace && resource.namespaced ? 0 : 1)));
}
