// Whatever was thrown as data, with only the user's own frames.
"use strict";

const path = require("node:path");

const DENIALS = ["EACCES", "EPERM", "EXDEV", "EFBIG", "EAI_AGAIN", "ENOTFOUND"];
const LIMITS = /^(Maximum call stack|Array buffer allocation failed|Invalid string length)/;

function raised(error, loader, origin = "") {
  const types = [];
  let message = "";
  let traceback = "";
  try {
    for (let kind = Object.getPrototypeOf(error); kind && kind !== Object.prototype; ) {
      types.push(String(kind.constructor.name));
      kind = Object.getPrototypeOf(kind);
    }
    types.push(...[error.name, error.code].filter((each) => typeof each === "string"));
    message = String(error.message ?? error).slice(0, 10_000);
    traceback = listed(String(error.stack), loader);
    origin = cause(error) || origin;
  } catch {
    // null can be thrown, and so can an object that cannot be read
  }
  return { raised: { types: types.length ? types : [typeof error], message, origin }, traceback };
}

function cause(error) {
  for (let link = error, depth = 0; link && depth < 20; link = link.cause ?? link.errors?.[0], depth++) {
    if (link instanceof RangeError && LIMITS.test(link.message)) return "limit";
    if (DENIALS.includes(link.code)) return "sandbox";
  }
  return "";
}

function listed(stack, loader) {
  const rows = new Set();
  for (const [, name, file, line] of stack.matchAll(/^(?: +at (?:async )?(?:(.*?) \()?)?(\/.*?):(\d+)(?::\d+\)?)?$/gm)) {
    if (!loader.owns(file) || rows.size === 6) continue;
    const source = loader.line(file, line).trim().slice(0, 200);
    rows.add(`${path.relative(path.dirname(loader.target), file)}:${line} in ${name ?? "<module>"}\n  ${source}`);
  }
  return [...rows].reverse().join("\n");
}

module.exports = { raised };
