// Node's own resolution of an import, which only an ES module can ask for.
export const resolve = import.meta.resolve;
