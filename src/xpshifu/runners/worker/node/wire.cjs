// Values as JSON, in the form of wire.py.
"use strict";

const { types } = require("node:util");

const MAX_DEPTH = 100;
const MAX_VALUES = 2_000_000;
const MAX_CHARACTERS = 32 * 2 ** 20;

class Unfit extends Error {}

/** What a call gave: a promise is awaited, and an asynchronous generator is run to its end. */
function returned(value) {
  if (typeof value?.then === "function") return Promise.resolve(value).then(returned);
  if (typeof value?.[Symbol.asyncIterator] === "function") return listed(value).then(returned);
  try {
    return { returned: [new Encoder().encode(value)] };
  } catch (error) {
    if (error instanceof Unfit) return { returned: [["opaque", error.message]] };
    throw error;
  }
}

async function listed(items) {
  const all = [];
  for await (const each of items) if (all.push(each) > MAX_VALUES) break;
  return all;
}

class Encoder {
  values = MAX_VALUES;
  characters = MAX_CHARACTERS;
  enclosing = [];

  encode(value) {
    const plain = this.plain(value);
    if (--this.values < 0 || this.characters < 0) {
      throw new Unfit(`a value past the limit of ${MAX_VALUES.toLocaleString("en")} items or 32 MB`);
    }
    return plain;
  }

  plain(value) {
    if (value === null || value === undefined || typeof value === "boolean") return value ?? null;
    if (typeof value === "number") return Number.isSafeInteger(value) ? value : ["float", String(value)];
    if (typeof value === "bigint") return ["int", value.toString(16)];
    if (typeof value === "string") return (this.characters -= value.length), value;
    if (types.isUint8Array(value)) return ["bytes", this.plain(Buffer.from(value).toString("latin1"))];
    if (types.isDate(value) && !Number.isNaN(+value)) {
      const text = value.toISOString();
      return ["forms", text, text.replace(".000Z", "Z"), text.replace("T00:00:00.000Z", "")];
    }
    if (this.enclosing.includes(value)) throw new Unfit("a value that contains itself");
    if (this.enclosing.length >= MAX_DEPTH) throw new Unfit(`a value nested deeper than ${MAX_DEPTH} levels`);
    const [kind, items] = parts(value);
    if (!items) return ["opaque", kind];
    this.enclosing.push(value);
    const encoded = [kind];
    for (const item of items) encoded.push(this.encode(item));
    this.enclosing.pop();
    return encoded;
  }
}

function parts(value) {
  if (typeof value !== "object") return [`a ${typeof value}`];
  if (types.isMap(value)) return ["dict", [...value].flat()];
  if (types.isSet(value)) return ["set", value];
  if (typeof value[Symbol.iterator] === "function" && !types.isBoxedPrimitive(value)) {
    if (Array.isArray(value) || types.isTypedArray(value) || typeof value.next === "function") return ["list", value];
  }
  const name = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  // As in JSON, a property whose value is undefined is not there.
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  const isData = Object.prototype.toString.call(value) === "[object Object]" && (name === "Object" || entries.length);
  return isData ? ["dict", entries.flat()] : [`${name} object`];
}

function decode(plain) {
  if (!Array.isArray(plain)) return plain;
  const [kind, ...items] = plain;
  if (kind === "int") return items[0].startsWith("-") ? -BigInt(items[0].slice(1)) : BigInt(items[0]);
  if (kind === "float") return Number(items[0].replace("inf", "Infinity"));
  if (kind === "bytes") return Buffer.from(items[0], "latin1");
  const values = items.map(decode);
  if (kind !== "dict") return kind === "set" ? new Set(values) : values;
  const entries = values.flatMap((key, at) => (at % 2 ? [] : [[key, values[at + 1]]]));
  return entries.every(([key]) => typeof key === "string") ? Object.fromEntries(entries) : new Map(entries);
}

module.exports = { returned, decode };
