// TypeScript as JavaScript, by whatever Node or the project has for that.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");

const MISSING =
  "TypeScript needs Node 22.13 or later, or a package that strips types: run `npm install --save-dev amaro`";

/** Gives a function from a source and its path to JavaScript. */
function stripper(root, target) {
  const strip = available(Module.createRequire(target));
  const config = `${root}/tsconfig.json`;
  const elides = fs.existsSync(config) && !/"verbatimModuleSyntax"\s*:\s*true/.test(fs.readFileSync(config, "utf8"));
  return (source, file) => (elides ? withoutUnusedImports(strip(source, file)) : strip(source, file));
}

function available(load) {
  // Stripping keeps each line where it was, but cannot do an enum.
  const orElse = (first, second) => (source) => {
    try {
      return first(source);
    } catch {
      return second(source);
    }
  };
  const own = Module.stripTypeScriptTypes;
  if (own) return orElse(own, (source) => own(source, { mode: "transform" }));
  const { transformSync } = installed(load, "amaro");
  const inMode = (mode) => (source) => transformSync(source, { mode }).code;
  if (transformSync) return orElse(inMode("strip-only"), inMode("transform"));
  const { transpileModule } = installed(load, "typescript");
  const compilerOptions = { target: "esnext", module: "esnext" };
  if (transpileModule) return (source) => transpileModule(source, { compilerOptions }).outputText;
  throw Object.assign(new Error(MISSING), { code: "ERR_XPSHIFU_SETUP" });
}

function installed(load, name) {
  try {
    return load(name);
  } catch {
    return {};
  }
}

/** As the compiler does, since a name that is no longer used may have been a type. */
function withoutUnusedImports(code) {
  return code.replace(/^(import\s[^'"{]*\{)([^}]*)\}/gm, (statement, start, names) => {
    const words = new Set(code.replace(statement, "").match(/[\p{ID_Continue}$]+/gu));
    const kept = names.split(",").map((name) => {
      return words.has(name.trim().split(/\s+/).at(-1)) ? `${name},` : name.replace(/[^\n]/g, "");
    });
    return `${start}${kept.join("")}}`;
  });
}

module.exports = { stripper };
