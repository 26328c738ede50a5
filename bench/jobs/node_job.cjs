// Node (C++ with frame pointers) compiles scripts, parses JSON and reads files, for so many seconds.
const fs = require("fs");
const vm = require("vm");

const end = Date.now() + 1000 * process.argv[2];
const sources = Object.values(process.binding("natives")).filter((source) => typeof source === "string");
for (let round = 0; Date.now() < end; round++) {
  for (const source of sources) {
    try {
      new vm.Script(`(function(){${source}\n})//${round}`);
    } catch {
      // Some are modules, and compiling them as far as the error is work enough.
    }
    JSON.parse(JSON.stringify(source.split(/\s+/).sort()));
    fs.readFileSync("/usr/include/stdio.h");
  }
}
