// Whether a case left anything that the next could see. If so, the next needs a process of its own.
"use strict";

const { readdirSync } = require("node:fs");

const { ownKeys, getOwnPropertyDescriptor, deleteProperty } = Reflect;
const SHARED = [
  ...[Object, Function, Array, String, Number, Boolean, BigInt, Symbol, Date, RegExp, Error, Map, Set, Promise, Buffer],
  ...[Math, JSON, Reflect, Intl, console, process.env],
];

function held(object, key) {
  const { value, get } = getOwnPropertyDescriptor(object, key);
  return get ?? value;
}

class Residue {
  constructor(more) {
    this.before = new Map();
    this.spoiled = false;
    this.mayTidy = true;
    this.surroundings = surroundings();
    for (const each of [globalThis, ...SHARED, ...more]) this.watch(each);
  }

  watch(object) {
    if (Object(object) !== object || this.before.has(object)) return;
    const keys = ownKeys(object);
    const lazy = new Set(keys.filter((key) => getOwnPropertyDescriptor(object, key).get));
    this.before.set(object, { keys, lazy, values: keys.map((key) => held(object, key)) });
    if (typeof object === "function") this.watch(object.prototype);
  }

  found() {
    const known = this.before.get(globalThis).keys;
    // A variable that was never declared is too common a slip to cost a process.
    for (const key of this.mayTidy ? ownKeys(globalThis).slice(0) : []) {
      if (typeof key === "string" && !known.includes(key)) deleteProperty(globalThis, key);
    }
    for (const [object, { keys, lazy, values }] of this.before) {
      if (ownKeys(object).length !== keys.length) return true;
      for (let at = 0; at < keys.length; at++) {
        const key = keys[at];
        // Node replaces some getters by their values on first use.
        if (!lazy.has(key) && !(Object.hasOwn(object, key) && Object.is(held(object, key), values[at]))) return true;
      }
    }
    return this.spoiled || surroundings() !== this.surroundings;
  }
}

function surroundings() {
  const listeners = process.eventNames().map((name) => process.listenerCount(name));
  return [process.cwd(), listeners, process.getActiveResourcesInfo(), readdirSync(".").length].join("\n");
}

module.exports = { Residue };
