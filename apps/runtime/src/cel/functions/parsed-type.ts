import {
  type CelInput,
  CelScalar,
  type CelType,
  type CelValue,
  celFunc,
  celMethod,
} from "@bufbuild/cel";
import { tagged, untag } from "../values.js";

const { BOOL, DYN, STRING } = CelScalar;

/** A type whose values hold a `Content`. `read` gives undefined for text that is not of the type. */
export function parsedType<Content extends CelValue>(
  name: string,
  test: string,
  read: (text: string) => Content | undefined,
) {
  function parse(text: string): Content {
    const content = read(text);
    if (content === undefined) throw new Error(`${JSON.stringify(text)} is not a valid ${name}`);
    return content;
  }
  function open(value: CelValue): Content {
    const content = typeof value === "string" ? parse(value) : untag(name, value);
    if (content === undefined) throw new Error("no such overload");
    return content as Content;
  }
  return {
    open,
    functions: [
      celFunc(name, [STRING], DYN, (text) => tagged(name, parse(text))),
      celFunc(test, [STRING], BOOL, (text) => read(text) !== undefined),
    ],
    getter: (method: string, result: CelType, run: (content: Content) => CelInput) =>
      celMethod(method, DYN, [], result, function () {
        return run(open(this));
      }),
    method: (
      method: string,
      result: CelType,
      run: (content: Content, other: CelValue) => CelInput,
    ) =>
      celMethod(method, DYN, [DYN], result, function (other) {
        return run(open(this), other);
      }),
  };
}
