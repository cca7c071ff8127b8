// The ES module itself, so that a program that both imports and requires it has one copy.
module.exports = require('../dist/index.js');
