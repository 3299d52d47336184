import { PARAMETERS, type Signature } from "./signatures.js";
import { commonType, DYN, fits, type Type } from "./types.js";

/** What each type parameter stands for in one call. */
type Bindings = Map<string, Type>;

/** The type of a call, or undefined if no overload takes these operands. */
export function resultOf(
  overloads: readonly Signature[],
  target: Type | undefined,
  args: readonly Type[],
): Type | undefined {
  const results = overloads.flatMap(({ target: owner, parameters, result }) => {
    const bindings: Bindings = new Map();
    const accepts =
      (owner === undefined) === (target === undefined) &&
      parameters.length === args.length &&
      bind(owner, target, bindings) &&
      parameters.every((parameter, index) => bind(parameter, args[index], bindings));
    return accepts ? [substitute(result, bindings) ?? DYN] : [];
  });
  return results.length > 0 ? commonType(results) : undefined;
}

function bind(wanted: Type | undefined, given: Type | undefined, bindings: Bindings): boolean {
  if (!wanted || !given) return true;
  if (PARAMETERS.has(wanted.name)) {
    const earlier = bindings.get(wanted.name);
    bindings.set(wanted.name, earlier ? commonType([earlier, given]) : given);
    return fits(earlier, given);
  }
  if (!wanted.item) return fits(wanted, given);
  // What is unknown may hold anything.
  const { key, item } = given.name === DYN.name ? { key: DYN, item: DYN } : given;
  return (
    fits({ name: wanted.name }, given) &&
    bind(wanted.key, key, bindings) &&
    bind(wanted.item, item, bindings)
  );
}

function substitute(type: Type | undefined, bindings: Bindings): Type | undefined {
  if (type && PARAMETERS.has(type.name)) return bindings.get(type.name);
  if (!type?.item) return type;
  return { ...type, key: substitute(type.key, bindings), item: substitute(type.item, bindings) };
}
