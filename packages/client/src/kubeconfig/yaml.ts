import { isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { boolYaml11Tag, CORE_SCHEMA, loadAll, mapTag } from "js-yaml";

/** As in kubectl, `<<` overwrites the keys above it, and the first of several maps wins. */
const mergingMapTag: typeof mapTag = {
  ...mapTag,
  addPair(map, key, value) {
    if (key !== "<<") return mapTag.addPair(map, key, value);
    const sources = [value].flat().reverse();
    if (!sources.every(isJsonObject)) return "<< takes a map or a list of maps";
    for (const [name, item] of sources.flatMap(Object.entries)) {
      setOwn(map as JsonObject, name, item);
    }
    return "";
  },
};

const SCHEMA = CORE_SCHEMA.withTags(boolYaml11Tag, mergingMapTag);

/** The first document, as kubectl reads it: `yes` is true, and the last of two equal keys wins. */
export function parseYaml(text: string): JsonValue | undefined {
  return loadAll(text, { schema: SCHEMA, json: true })[0] as JsonValue | undefined;
}
