// Version 1 is the JSON text of `{ version, resources, units, rows }`.
//
// Think of a table whose columns are the time and then the resources. Its first row has the time 0
// and the amount that holds from -Infinity, and each later row is a step. `rows` holds that table,
// with ";" between rows and "," between cells. A cell is its difference from the cell above, divided
// by its column's entry in `units`, and is empty for zero. So a booking of whole gibibytes over whole
// hours takes a few characters, whatever units it was counted in.
import { isJsonObject, type JsonValue, SlipwayError } from "@slipway/core";
import { Columns, componentAt, inRange, ZERO } from "./amount.js";
import { type NamedSteps, StepsBuilder } from "./steps.js";

const VERSION = 1;
/** Enough digits for the difference of any two amounts. */
const CELL = /^(-?\d{1,39})?$/;

export function encodeSteps({ columns, steps }: NamedSteps): string {
  const finite = steps.toArray().filter(([time]) => time !== -Infinity);
  const rows = [[0, steps.at(-Infinity)] as const, ...finite];
  // Sorted, and without unused names, so that equal functions give equal text.
  const used = columns.names.filter((_, position) => rows.some(([, vector]) => vector[position]));
  const resources = used.sort();
  const positions = resources.map((name) => columns.position(name));
  const table = rows.map(([time, vector]) => [
    BigInt(time),
    ...positions.map((position) => componentAt(vector, position)),
  ]);
  const units = ["time", ...resources].map(
    (_, column) =>
      table.reduce((unit, row) => greatestCommonDivisor(unit, componentAt(row, column)), 0n) || 1n,
  );
  const lines = table.map((row, index) => {
    const above = table[index - 1] ?? ZERO;
    return units.map((unit, at) => (componentAt(row, at) - componentAt(above, at)) / unit || "");
  });
  return JSON.stringify({
    version: VERSION,
    resources,
    units: units.map(String),
    rows: lines.join(";"),
  });
}

export function decodeSteps(text: string): NamedSteps {
  const { columns, units, rows } = readEnvelope(text);
  const steps = new StepsBuilder();
  let above = ZERO;
  let previousTime: number | undefined;
  for (const [index, line] of rows.split(";").entries()) {
    const cells = line.split(",");
    if (cells.length !== units.length)
      throw malformed(`row ${index} has the wrong number of cells`);
    const row = units.map((unit, at) =>
      inRange(componentAt(above, at) + unit * readCell(cells[at])),
    );
    const time = previousTime === undefined ? -Infinity : Number(row[0]);
    if (previousTime !== undefined && !(Number.isSafeInteger(time) && time > previousTime)) {
      throw malformed(`the time of row ${index} is out of order or out of range`);
    }
    steps.append(time, row.slice(1));
    above = row;
    previousTime = time;
  }
  return { columns, steps: steps.build() };
}

function readEnvelope(text: string): { columns: Columns; units: bigint[]; rows: string } {
  if (typeof text !== "string") throw malformed("it is not a string");
  let envelope: JsonValue;
  try {
    envelope = JSON.parse(text);
  } catch (cause) {
    throw malformed("it is not JSON", { cause });
  }
  if (!isJsonObject(envelope)) throw malformed("it is not a JSON object");
  const { version, resources, units, rows } = envelope;
  if (typeof version === "number" && version > VERSION) {
    const message = `This timeline is encoded in version ${version}, and only ${VERSION} is known here. Upgrade @slipway/rle-alloc.`;
    throw new SlipwayError("UNSUPPORTED_VERSION", message);
  }
  if (
    version !== VERSION ||
    !isTextList(resources) ||
    !isTextList(units) ||
    typeof rows !== "string"
  ) {
    throw malformed("it needs the fields version, resources, units and rows");
  }
  const columns = new Columns(resources);
  if (columns.names.length !== resources.length || units.length !== resources.length + 1) {
    throw malformed("it needs distinct resources, and a unit for the time and for each of them");
  }
  return { columns, units: units.map(readCell), rows };
}

function isTextList(value: JsonValue | undefined): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

function readCell(cell = ""): bigint {
  if (!CELL.test(cell))
    throw malformed(`${JSON.stringify(cell.slice(0, 50))} is not an integer in range`);
  return BigInt(cell);
}

function greatestCommonDivisor(a: bigint, b: bigint): bigint {
  if (b === 0n) return a < 0n ? -a : a;
  return greatestCommonDivisor(b, a % b);
}

function malformed(reason: string, options?: ErrorOptions): SlipwayError<"INVALID_ENCODING"> {
  return new SlipwayError("INVALID_ENCODING", `Cannot decode the timeline: ${reason}.`, options);
}
