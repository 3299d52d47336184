import type { JsonValue } from "@slipway/core";
import { union } from "../fields/algebra.js";
import { FieldSet } from "../fields/field-set.js";
import { formatPath } from "../fields/format.js";
import { findNode, type Nodes } from "../fields/nodes.js";
import type { Path } from "../fields/path.js";
import { checkWriteOptions } from "../options.js";
import { asMap } from "../typed/containers.js";
import { remove } from "../typed/remove.js";
import { Locator } from "./locator.js";
import { type Owner, readEntries } from "./managed-fields.js";
import {
  asObject,
  identityOf,
  metadataOf,
  typedContent,
  type Written,
  withMetadata,
} from "./objects.js";
import { requireType, type Schemas } from "./schemas/schemas.js";

export interface OwnedField {
  readonly path: string;
  readonly elements: Path;
  readonly owners: readonly Owner[];
  /** Undefined if the object has no such field, as when the owner wrote another version. */
  readonly value: JsonValue | undefined;
  /** False for a map or list item with owned fields inside, which are listed right after it. */
  readonly leaf: boolean;
}

type SchemaOptions = Readonly<{ schemas: Schemas }>;

type ExtractOptions = SchemaOptions & Readonly<{ manager: string; subresource?: string }>;

/**
 * The fields that `manager` has applied, with their present values and the object's name: a
 * configuration that the manager can edit and apply again.
 */
export function extract<T extends object>(object: T, options: ExtractOptions): Written<T>;
export function extract(given: object, options: ExtractOptions): object {
  const object = asObject("the argument", given);
  checkWriteOptions(options);
  const identity = identityOf(object);
  const content = typedContent(object, requireType(options.schemas, identity));
  const entry = [...readEntries(object).values()].find(
    ({ owner }) =>
      owner.operation === "Apply" &&
      owner.manager === options.manager &&
      owner.subresource === (options.subresource || undefined),
  );
  const applied = content.extract(entry?.fields.leaves() ?? FieldSet.empty, { withKeys: true });
  const { name, namespace } = metadataOf(object);
  const names = { ...(name ? { name } : {}), ...(namespace ? { namespace } : {}) };
  return withMetadata({ ...identity, ...asMap(applied.value) }, names);
}

/** The configuration without these paths, and without the maps and lists that they leave empty. */
export function omit<T extends object>(
  config: T,
  paths: Iterable<Path>,
  options: SchemaOptions,
): Written<T>;
export function omit(given: object, paths: Iterable<Path>, options: SchemaOptions): object {
  const config = asObject("config", given);
  const { value, type } = typedContent(config, requireType(options?.schemas, identityOf(config)));
  const { managedFields } = metadataOf(config);
  const whole = managedFields === undefined ? value : withMetadata(asMap(value), { managedFields });
  return asMap(remove(whole, type, FieldSet.from(paths).nodes, undefined) ?? null);
}

/** Every field that has an owner, in the order of FieldsV1. */
export function owners(object: object): OwnedField[] {
  const content = asObject("the argument", object);
  const entries = [...readEntries(content).values()];
  const locator = new Locator();
  const found: OwnedField[] = [];
  const visit = (prefix: Path, shares: { owner: Owner; nodes: Nodes }[]): void => {
    for (const node of shares.map(({ nodes }) => nodes).reduce(union, [])) {
      const elements = [...prefix, node.element];
      const here = shares.flatMap(({ owner, nodes }) => {
        const own = findNode(nodes, node.element);
        return own ? [{ owner, member: own.member, nodes: own.children }] : [];
      });
      if (node.member) {
        found.push({
          path: formatPath(elements),
          elements,
          owners: here.filter(({ member }) => member).map(({ owner }) => owner),
          value: locator.find(content, elements),
          leaf: node.children.length === 0,
        });
      }
      visit(elements, here);
    }
  };
  visit(
    [],
    entries.map(({ owner, fields }) => ({ owner, nodes: fields.nodes })),
  );
  return found;
}
