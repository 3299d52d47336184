export { BiMultimap } from "./bimultimap.js";
export { formatKey, type Key, type Named, parseKey, type WithMetadata } from "./key.js";
export type { MatchChanges } from "./matching/group.js";
export { InvalidSelectorError, SelectorSyntaxError } from "./selector/errors.js";
export { labelKeyProblems, labelValueProblems } from "./selector/label-syntax.js";
export { parseSelector } from "./selector/parse.js";
export {
  EVERYTHING,
  formatSelector,
  type Labels,
  matchesSelector,
  NOTHING,
  type Operator,
  type Requirement,
  type Selector,
} from "./selector/selector.js";
export {
  fromLabelSelector,
  fromServiceSelector,
  type LabelSelector,
} from "./selector/structured.js";
