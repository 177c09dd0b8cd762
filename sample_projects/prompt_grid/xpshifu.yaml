target: index.js
entry: expand
context: [template.js]
