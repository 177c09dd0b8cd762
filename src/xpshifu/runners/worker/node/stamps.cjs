// Noting each project file that the code reads, as stamps.py does.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { statSync } = fs;
const READS = ["readFile", "open", "readdir", "opendir", "stat", "lstat", "access", "exists"];

class Reads {
  constructor(root, target) {
    this.root = root + path.sep;
    this.seen = new Set([target]);
    this.fresh = {};
    for (const name of READS) {
      for (const [owner, key] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) {
        const apply = (real, self, args) => (this.notice(args[0]), Reflect.apply(real, self, args));
        if (owner[key]) owner[key] = new Proxy(owner[key], { apply });
      }
    }
  }

  notice(named) {
    if (named instanceof URL && named.protocol === "file:") named = fileURLToPath(named);
    if (typeof named !== "string" && !Buffer.isBuffer(named)) return;
    const file = path.resolve(String(named));
    if (this.seen.has(file) || !(file + path.sep).startsWith(this.root) || file.includes("/node_modules/")) return;
    this.seen.add(file);
    try {
      const status = statSync(file, { bigint: true });
      // The other side stamps a folder.
      this.fresh[file] = status.isDirectory() ? "?" : `${status.ino}:${status.size}:${status.mtimeNs}:${status.ctimeNs}`;
    } catch {
      this.fresh[file] = "";
    }
  }

  take() {
    const { fresh } = this;
    this.fresh = {};
    return fresh;
  }
}

module.exports = { Reads };
