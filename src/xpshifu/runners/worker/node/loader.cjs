// Loading the target with the attempt laid over it. Every module is evaluated afresh for each case, but compiled once.
// The exception is a package that is slow to load, which is kept.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");

const SLOW_MS = 150;
const ENTRY = Symbol.for("xpshifu.entry");
const WRAPPER = ["exports", "require", "module", "__filename", "__dirname"];
const STARTS_OTHERS = /^(node:)?(child_process|worker_threads|cluster)$/;
const TYPESCRIPT = /\.[cm]?ts$/;
const now = () => Number(process.hrtime.bigint()) / 1e6;

class Loader {
  constructor(root, target, reads) {
    Object.assign(this, { root, target, reads, residue: null, code: "", name: "", local: undefined });
    this.compiled = new Map(); // by file: its text, and its function if it is CommonJS
    this.modules = new Map(); // the ES modules of this case
    this.kept = new Set(Object.keys(require.cache));
    this.keptRoots = [];
    this.newlySlow = [];
    this.queue = Promise.resolve();
    globalThis[ENTRY] = (value) => (this.local = value);
    const native = Module._extensions[".js"];
    for (const extension of [".js", ".cjs", ".ts", ".cts"]) {
      Module._extensions[extension] = (module, file) => {
        if (file.startsWith(__dirname) || this.stripping) return native(module, file);
        const { run } = this.compile(file);
        if (!run && this.residue) this.residue.spoiled = true; // Node keeps an ES module that is required
        if (!run) return native(module, file);
        run.call(module.exports, module.exports, this.requireOf(module), module, file, path.dirname(file));
      };
    }
  }

  async warmUp(slow) {
    const [major, minor] = process.versions.node.split(".").map(Number);
    if (major * 100 + minor < 2006) {
      this.fault = Object.assign(new Error(`Node ${major}.${minor} is too old. Install 20.6 or later`), {
        code: "ERR_XPSHIFU_SETUP",
      });
    }
    for (const step of [() => TYPESCRIPT.test(this.target) && this.strip(""), ...slow.map((file) => () => this.load(file))]) {
      try {
        const before = this.loaded();
        this.keep(before, await step());
      } catch {
        // the attempt's own import will report it
      }
    }
  }

  overlay(code, name) {
    Object.assign(this, { code, name });
  }

  owns(file) {
    return file.startsWith(this.root + path.sep) && !file.includes("/node_modules/") && !file.startsWith(__dirname);
  }

  line(file, number) {
    return this.compiled.get(file)?.text.split("\n")[number - 1] ?? "";
  }

  takeSlow() {
    return this.newlySlow.splice(0);
  }

  keptExports() {
    return this.keptRoots.flatMap((exports) => [exports, exports?.default]);
  }

  /** The entry, in a state that no case has touched. An export of its name comes first, since that may be wrapped. */
  async entry() {
    if (this.fault) throw this.fault;
    for (const file of this.loaded()) {
      if (!this.kept.has(file)) this.modules.delete(file), delete require.cache[file];
    }
    this.local = undefined;
    const exports = await this.load(this.target);
    const named = Object.hasOwn(Object(exports), this.name) ? exports[this.name] : undefined;
    const found = [named, this.local, exports, exports?.default, exports?.default?.[this.name]];
    const entry = found.find((each) => typeof each === "function");
    if (!entry) throw new ReferenceError(`the file has no function ${this.name}`);
    return entry;
  }

  loaded() {
    return new Set([...Object.keys(require.cache), ...this.modules.keys()]);
  }

  keep(before, exports) {
    for (const file of this.loaded()) if (!before.has(file) && !this.owns(file)) this.kept.add(file);
    this.keptRoots.push(exports);
  }

  /** Called when the project has loaded a package. */
  timed(file, started, before, exports) {
    if (now() - started < SLOW_MS || before.has(file)) return;
    this.keep(before, exports);
    this.newlySlow.push(file);
    if (!this.residue) return;
    this.residue.mayTidy = false;
    for (const each of [exports, exports?.default]) this.residue.watch(each);
  }

  async load(file) {
    if (!this.isModule(file)) return this.required(file);
    return (await this.evaluated(this.moduleAt(file))).namespace;
  }

  required(file) {
    if (file !== this.target || require.cache[file]) return require(file);
    const module = (require.cache[file] = new Module(file)); // it need not be on the disk
    module.load(file);
    return module.exports;
  }

  builtin(name) {
    const exports = require(name);
    if (this.residue) this.residue.watch(exports), (this.residue.spoiled ||= STARTS_OTHERS.test(name));
    return exports;
  }

  requireOf(module) {
    const native = Module.createRequire(module.filename);
    const load = (name) => {
      if (Module.isBuiltin(name)) return this.builtin(name);
      if (!this.owns(module.filename)) return module.require(name);
      const file = this.asTypeScript(name, module.filename) ?? native.resolve(name);
      this.reads.notice(path.dirname(file));
      if (this.owns(file)) return module.require(file);
      const [started, before] = [now(), this.loaded()];
      const exports = module.require(file);
      this.timed(file, started, before, exports);
      return exports;
    };
    return Object.assign(load, native);
  }

  isModule(file) {
    return !/\.(json|node)$/.test(file) && !this.compile(file).run;
  }

  compile(file) {
    if (this.compiled.has(file)) return this.compiled.get(file);
    let text = file === this.target ? this.code : fs.readFileSync(file, "utf8").replace(/^\ufeff/, "");
    if (TYPESCRIPT.test(file)) text = this.strip(text);
    // This reaches an entry that is not exported.
    if (file === this.target) text += `\n;try { globalThis[Symbol.for("xpshifu.entry")](${this.name}); } catch {}\n`;
    const kind = /\.m[jt]s$/.test(file) ? "module" : file.endsWith(".cjs") ? "commonjs" : declaredKind(file);
    const compiled = { text };
    this.compiled.set(file, compiled);
    try {
      const options = { filename: file, importModuleDynamically: (name) => this.imported(name, file) };
      if (kind !== "module") compiled.run = vm.compileFunction(text, WRAPPER, options);
    } catch (error) {
      const mayBeModule = !kind || TYPESCRIPT.test(file);
      if (!mayBeModule || !/import|export|await/.test(error.message)) throw error;
    }
    return compiled;
  }

  strip(source) {
    this.stripping = true;
    try {
      this.stripper ??= require("./typescript.cjs").stripper(this.root, this.target);
      return this.stripper(source);
    } finally {
      this.stripping = false;
    }
  }

  /** What the compiler would take a relative import to mean. */
  asTypeScript(name, from) {
    if (!TYPESCRIPT.test(from) || !name.startsWith(".")) return undefined;
    const base = path.resolve(path.dirname(from), name);
    const files = [base.replace(/js$/, "ts"), ...[".ts", "/index.ts", ".js", "/index.js"].map((end) => base + end)];
    return files.find((file) => file === this.target || fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  }

  moduleAt(file) {
    if (this.modules.has(file)) return this.modules.get(file);
    const url = pathToFileURL(file).href;
    const resolve = (name) => this.resolve(name, url);
    const options = {
      identifier: file,
      initializeImportMeta: (meta) => Object.assign(meta, { url, filename: file, dirname: path.dirname(file), resolve }),
      importModuleDynamically: (name) => this.imported(name, file),
    };
    try {
      this.modules.set(file, new vm.SourceTextModule(this.compile(file).text, options));
    } catch (error) {
      error.stack = `${file}:1\n${error.stack}`; // Node does not say which file it could not parse
      throw error;
    }
    return this.modules.get(file);
  }

  async evaluated(module) {
    this.resolve ??= (await import("./resolve.mjs")).resolve;
    if (module.status === "unlinked") module.linking = module.link((name, from) => this.linked(name, from.identifier));
    await module.linking;
    if (module.status !== "evaluating") await module.evaluate();
    return module;
  }

  async imported(name, from) {
    this.resolve ??= (await import("./resolve.mjs")).resolve;
    return this.evaluated(await this.linked(name, from));
  }

  async linked(name, from) {
    const typed = this.asTypeScript(name, from);
    const url = typed ? pathToFileURL(typed).href : this.resolve(name, pathToFileURL(from).href);
    if (url.startsWith("node:")) return synthetic(this.builtin(url));
    const file = fileURLToPath(url);
    if (file !== this.target && !fs.existsSync(file)) {
      throw Object.assign(new Error(`Cannot find module '${name}'`), { code: "ERR_MODULE_NOT_FOUND" });
    }
    const module = async () => {
      if (this.isModule(file)) return this.moduleAt(file);
      const exports = this.required(file);
      // Node itself offers by name only those exports that it can see in the source.
      const isPlain = !TYPESCRIPT.test(from) && !TYPESCRIPT.test(file) && file !== this.target;
      return synthetic(exports, isPlain ? Object.keys(file.endsWith(".json") ? {} : await import(url)) : undefined);
    };
    if (this.owns(file) || !this.owns(from)) return module();
    // One package at a time, so that each can be timed.
    const turn = this.queue.then(async () => {
      const [started, before] = [now(), this.loaded()];
      const loaded = await this.evaluated(await module());
      this.timed(file, started, before, loaded.namespace);
      return loaded;
    });
    this.queue = turn.catch(() => {});
    return turn;
  }
}

function synthetic(exports, names = Object.keys(Object(exports))) {
  const unique = [...new Set(["default", ...names])];
  return new vm.SyntheticModule(unique, function () {
    for (const name of unique) this.setExport(name, name === "default" ? exports : exports[name]);
  });
}

/** The `type` in the nearest package.json. */
function declaredKind(file) {
  for (let folder = path.dirname(file); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if (path.basename(folder) === "node_modules") break;
    try {
      return JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8").replace(/^\ufeff/, "")).type;
    } catch (error) {
      if (error instanceof SyntaxError) throw new SyntaxError(`${folder}/package.json: ${error.message}`);
    }
  }
  return undefined;
}

module.exports = { Loader };
