// TypeScript as JavaScript, by whatever Node or the project has for that.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");

const WAY_OUT = "a package that strips types: run `npm install --save-dev amaro`";

/** Gives a function from TypeScript to JavaScript. */
function stripper(root, target) {
  const strip = available(Module.createRequire(target));
  const config = `${root}/tsconfig.json`;
  const elides = fs.existsSync(config) && !/"verbatimModuleSyntax"\s*:\s*true/.test(fs.readFileSync(config, "utf8"));
  return (source) => (elides ? withoutUnusedImports(strip(source)) : strip(source));
}

/** Stripping comes first, since it keeps each line where it was. It cannot do an enum. */
function available(load) {
  const own = Module.stripTypeScriptTypes;
  const ways = [
    () => own && ((source) => own(source)),
    () => own && ((source) => own(source, { mode: "transform" })),
    ...["strip-only", "transform"].map((mode) => () => {
      const { transformSync } = installed(load, "amaro");
      return transformSync && ((source) => transformSync(source, { mode }).code);
    }),
    () => {
      const { transpileModule } = installed(load, "typescript");
      const compilerOptions = { target: "esnext", module: "esnext" };
      return transpileModule && ((source) => transpileModule(source, { compilerOptions }).outputText);
    },
  ];
  return (source) => {
    let first;
    for (const way of ways) {
      try {
        const strip = way();
        if (strip) return strip(source);
      } catch (error) {
        first ??= error;
      }
    }
    if (first && first.code !== "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX") throw new SyntaxError(first.message);
    const lacks = first ? `${first.message}, so it needs` : "TypeScript needs Node 22.13 or later, or";
    throw Object.assign(new Error(`${lacks} ${WAY_OUT}`), { code: "ERR_XPSHIFU_SETUP" });
  };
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
