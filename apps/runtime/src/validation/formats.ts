import { getOwn } from "@slipway/core";
import { parseTime } from "../structs/scalars.js";
import { ipFamily, parseCidr } from "./addresses.js";
import { dnsLabel, dnsSubdomain } from "./names.js";

type Test = (text: string) => boolean;

/** Text this long fits none of the patterns, and would make some of them slow. */
const MAX_LENGTH = 1024;

function matching(pattern: RegExp): Test {
  return (text) => text.length <= MAX_LENGTH && pattern.test(text);
}

function uuid(version: string, variant = "[0-9a-f]"): Test {
  const hex = "[0-9a-f]";
  const groups = [`${hex}{8}`, `${hex}{4}`, `${version}${hex}{3}`, `${variant}${hex}{3}`];
  return matching(new RegExp(`^${groups.join("-?")}-?${hex}{12}$`, "i"));
}

/** Whether the weighted sum of a code's digits divides evenly. `X` stands for ten. */
function checksum(
  form: RegExp,
  modulus: number,
  weigh: (digit: number, fromEnd: number) => number,
) {
  return (text: string) => {
    const code = text.replace(/[\s-]/g, "");
    if (!form.test(code)) return false;
    const digits = [...code].reverse().map((digit) => (digit === "X" ? 10 : Number(digit)));
    return digits.map(weigh).reduce((sum, part) => sum + part) % modulus === 0;
  };
}

const isbn10 = checksum(/^\d{9}[\dX]$/, 11, (digit, fromEnd) => digit * (fromEnd + 1));
const isbn13 = checksum(/^\d{13}$/, 10, (digit, fromEnd) => digit * (fromEnd % 2 ? 3 : 1));
const luhn = (digit: number, fromEnd: number) =>
  fromEnd % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit;

const DURATION_UNITS =
  "ns|us|µs|ms|s|m|h|hr|d|w|wk|(?:nano|micro|milli|sec|min|hour|day|week)[a-zµ]*";
const HOST_LABEL = "[\\p{L}\\p{S}\\d](?:[-\\p{L}\\p{S}\\d]{0,61}[\\p{L}\\p{S}\\d])?";
const BYTE = "\\s*(?:0|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\s*";
const isHostname = matching(
  new RegExp(`^(?:${HOST_LABEL}|(?:${HOST_LABEL}\\.)+\\p{L}{2,63})$`, "u"),
);

const FORMATS: Record<string, Test> = {
  bsonobjectid: matching(/^[0-9a-f]{24}$/i),
  byte: (text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text),
  cidr: (text) => parseCidr(text) !== undefined,
  creditcard: checksum(/^[2-6]\d{12,15}$/, 10, luhn),
  date: (text) => !Number.isNaN(parseTime(`${text}T00:00:00Z`)),
  datetime: (text) => !Number.isNaN(parseTime(text.toUpperCase())),
  duration: matching(new RegExp(`^[-+]?0$|\\d\\s*(?:${DURATION_UNITS})(?![a-zµ])`, "i")),
  email: matching(/^(?:[^<>]*<[^\s@<>]+@[^\s@<>]+>|[^\s@<>]+@[^\s@<>]+)$/),
  hexcolor: matching(/^#?(?:[0-9a-f]{3}){1,2}$/i),
  hostname: (text) => text.length <= 255 && isHostname(text),
  ipv4: (text) => ipFamily(text) > 0 && text.includes("."),
  ipv6: (text) => ipFamily(text) === 6,
  isbn: (text) => isbn10(text) || isbn13(text),
  isbn10,
  isbn13,
  k8slongname: (text) => dnsSubdomain(text).length === 0,
  k8sshortname: (text) => dnsLabel(text).length === 0,
  mac: matching(
    /^[0-9a-f]{2}([:-])[0-9a-f]{2}(?:\1[0-9a-f]{2}){4}$|^[0-9a-f]{4}(?:\.[0-9a-f]{4}){2}$/i,
  ),
  rgbcolor: matching(new RegExp(`^rgb\\(${BYTE},${BYTE},${BYTE}\\)$`)),
  ssn: matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
  // As the target of a request: so with a scheme or from the root, and with no fragment in its host.
  uri: (text) => /^(\*$|\/|[a-z][a-z0-9+.-]*:(?!\/\/[^/?]*[\s#]))/i.test(text),
  uuid: uuid("[0-9a-f]"),
  uuid3: uuid("3"),
  uuid4: uuid("4", "[89ab]"),
  uuid5: uuid("5", "[89ab]"),
};

/** Undefined for a format that Kubernetes does not check. Dashes in its name do not count. */
export function formatTest(format: string | undefined): Test | undefined {
  return format === undefined ? undefined : getOwn(FORMATS, format.replaceAll("-", ""));
}
