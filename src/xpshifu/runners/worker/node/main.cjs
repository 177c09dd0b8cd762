// One attempt in Node. It speaks as attempt.py does, but loads the code afresh for each case in place of a fork.
"use strict";

const fs = require("node:fs");
const vm = require("node:vm");
const { raised } = require("./errors.cjs");
const { Loader } = require("./loader.cjs");
const { Residue } = require("./residue.cjs");
const { Reads } = require("./stamps.cjs");
const wire = require("./wire.cjs");

const CHANNEL = 3;
const MAX_PRINTED = 4000;
// The code shares this process, and may replace any of these.
const { readSync, writeSync, fstatSync, ftruncateSync } = fs;
const { stringify, parse } = JSON;
const { setTimeout, clearTimeout, setImmediate } = globalThis;
const exit = process.reallyExit.bind(process);
const TIMED = new vm.Script("globalThis[Symbol.for('xpshifu.call')]()");

function send(message) {
  const data = Buffer.from(`${stringify(message)}\n`);
  for (let done = 0; done < data.length; ) done += writeSync(CHANNEL, data, done);
}

function receive() {
  const chunks = [];
  do {
    const chunk = Buffer.allocUnsafe(1 << 16);
    chunks.push(chunk.subarray(0, readSync(CHANNEL, chunk) || exit(0)));
  } while (chunks.at(-1).at(-1) !== 10);
  return parse(Buffer.concat(chunks));
}

function takePrinted() {
  const { size } = fstatSync(1);
  if (!size) return "";
  const start = Buffer.alloc(Math.min(size, MAX_PRINTED));
  readSync(1, start, 0, start.length, 0);
  ftruncateSync(1);
  return start + (size > start.length ? `\n… and ${(size - start.length).toLocaleString("en")} more bytes` : "");
}

class Attempt {
  constructor(loader) {
    this.loader = loader;
    this.reads = loader.reads;
    this.job = receive();
    this.lines = new Set();
    this.importing = true;
    this.task = null;
    loader.overlay(this.job.code, this.job.entry.split(".")[0]);
    globalThis[Symbol.for("xpshifu.call")] = () => this.task();
    globalThis[Symbol.for("xpshifu.line")] = (line) => this.lines.add(line);
    // Neither can be caught by the code, as they cannot in a real run.
    process.exit = process.abort = () => this.end(raised(new Error("process.exit was called"), loader, "exit"));
    process.on("uncaughtException", (error) => this.end(raised(error, loader, "uncaught")));
    this.residue = loader.residue = new Residue(loader.keptExports());
  }

  async run() {
    for (const steps of wire.decode(this.job.calls)) {
      const entry = await this.within(this.job.import_timeout, () => this.loader.entry()).catch((error) =>
        this.end(raised(error, this.loader, "import")),
      );
      if (this.importing) send({ read: this.reads.take(), installed: this.loader.takeSlow() });
      this.importing = false;
      takePrinted();
      const outcome = await this.outcome(entry, steps);
      await new Promise(setImmediate); // a rejection that nothing handles shows only now
      if (this.residue.found()) this.end(outcome);
      this.report(outcome, {});
    }
    exit(0);
  }

  async outcome(entry, steps) {
    const outcomes = [];
    const deadline = Date.now() + this.job.timeout * 1000;
    let made;
    for (const [method, args] of steps) {
      const call = () => {
        if (method) return called(made, method, args);
        if (steps.length > 1) return void (made = isClass(entry) ? new entry(...args) : entry(...args));
        const name = this.job.entry.split(".")[1];
        if (name) return called(Object.hasOwn(entry, name) ? entry : new entry(), name, args);
        return isClass(entry) ? new entry(...args) : entry(...args);
      };
      const settled = () => wire.returned(call());
      outcomes.push(await this.within((deadline - Date.now()) / 1000, settled).catch((e) => raised(e, this.loader)));
    }
    return { ...outcomes.pop(), earlier: outcomes };
  }

  /** A loop after an `await` escapes both clocks. The other side then ends the process. */
  async within(seconds, task) {
    const timeout = Math.max(Math.ceil(seconds * 1000), 1);
    const timer = setTimeout(() => this.end({ timed_out: true }), timeout);
    try {
      this.task = task;
      return await TIMED.runInThisContext({ timeout, displayErrors: false });
    } catch (error) {
      if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") this.end({ timed_out: true });
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  report(outcome, ending) {
    const lines = [...this.lines];
    this.lines.clear();
    send({ outcome: { ...outcome, lines }, read: this.reads.take(), installed: this.loader.takeSlow() });
    send({ ended: { ...ending, printed: takePrinted() } });
  }

  /** The other side starts a fresh process for any cases that are left. */
  end(outcome) {
    this.report(outcome, { last: true, strays: process.getActiveResourcesInfo().includes("ProcessWrap") });
    exit(0);
  }
}

function isClass(entry) {
  return /^class\b/.test(Function.prototype.toString.call(entry)) || Object.keys(entry.prototype ?? {}).length > 0;
}

function called(object, name, args) {
  if (!(name in object)) throw new ReferenceError(`the object has no ${name}`);
  const member = object[name];
  return typeof member === "function" || args.length ? Reflect.apply(member, object, args) : member;
}

const { root, target, slow } = parse(process.argv.pop());
const loader = new Loader(root, target, new Reads(root, target));
loader.warmUp(slow).then(() => new Attempt(loader).run());
