// Whether a case left anything that the next could see. If so, the next needs a process of its own.
"use strict";

const { readdirSync } = require("node:fs");

const { ownKeys, getOwnPropertyDescriptor, deleteProperty } = Reflect;
const GLOBALS = [
  ..."Object Function Array String Number Boolean BigInt Symbol Date RegExp Error Map Set Promise Buffer".split(" "),
  ..."Math JSON Reflect Intl console parseInt parseFloat isNaN setTimeout setInterval fetch".split(" "),
];
const SHARED = [...GLOBALS.map((name) => globalThis[name]), process.env];

function held(object, key) {
  const { value, get } = getOwnPropertyDescriptor(object, key) ?? {};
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
    // Node loads most of its globals on first use, and even asking how one is defined counts as that.
    const settled = object === globalThis ? GLOBALS : keys.filter((key) => !getOwnPropertyDescriptor(object, key).get);
    this.before.set(object, { keys, values: settled.map((key) => [key, held(object, key)]) });
    if (typeof object === "function") this.watch(object.prototype);
  }

  found() {
    const known = this.before.get(globalThis).keys;
    // A variable that was never declared is too common a slip to cost a process.
    for (const key of this.mayTidy ? ownKeys(globalThis) : []) {
      if (typeof key === "string" && !known.includes(key)) deleteProperty(globalThis, key);
    }
    for (const [object, { keys, values }] of this.before) {
      if (ownKeys(object).length !== keys.length) return true;
      if (values.some(([key, value]) => !Object.is(held(object, key), value))) return true;
    }
    return this.spoiled || surroundings() !== this.surroundings;
  }
}

function surroundings() {
  const listeners = process.eventNames().map((name) => process.listenerCount(name));
  return [process.cwd(), listeners, process.getActiveResourcesInfo(), readdirSync(".").length].join("\n");
}

module.exports = { Residue };
