const { render } = require("./template.js");

function expand(config) {
}

module.exports = { expand };
