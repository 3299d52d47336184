import { CelScalar } from "@bufbuild/cel";
import { formatTest } from "../../validation/formats.js";
import { parsedType } from "./parsed-type.js";

const { DYN, STRING } = CelScalar;

const URL_PARTS =
  /^(?:([a-z][a-z0-9+.-]*):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;

const url = parsedType("url", "isURL", (text) => (formatTest("uri")?.(text) ? text : undefined));

const partOf = (text: string, index: number) => URL_PARTS.exec(text)?.[index] ?? "";

export const urlFunctions = [
  ...url.functions,
  url.getter("getScheme", STRING, (text) => partOf(text, 1).toLowerCase()),
  url.getter("getHost", STRING, (text) => partOf(text, 2)),
  url.getter("getHostname", STRING, (text) => partOf(text, 2).replace(/:\d*$|[[\]]/g, "")),
  url.getter("getPort", STRING, (text) => /:(\d*)$/.exec(partOf(text, 2))?.[1] ?? ""),
  url.getter("getEscapedPath", STRING, (text) => partOf(text, 3).replace(/[^%]+/g, encodeURI)),
  url.getter("getQuery", DYN, (text) => {
    const query = new Map<string, string[]>();
    for (const [key, value] of new URLSearchParams(partOf(text, 4))) {
      if (!query.has(key)) query.set(key, []);
      query.get(key)?.push(value);
    }
    return query;
  }),
];
