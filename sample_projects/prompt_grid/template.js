/** Puts each value in place of its ${name}. */
function render(template, values) {
  return template.replace(/\$\{\s*(\w+)\s*\}/g, (_, name) => values[name]);
}

module.exports = { render };
