// Runs the sections that scripts/benchmark.sh names, and prints their tables.

import { mkdtempSync } from "node:fs";
import { availableParallelism, cpus, machine, networkInterfaces, totalmem, type } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { cost } from "./sections/cost.js";
import { latency } from "./sections/latency.js";
import { busy, real } from "./sections/real.js";
import { scale } from "./sections/scale.js";
import { shapes } from "./sections/shapes.js";
import { verdict } from "./sections/verdict.js";
import { duration } from "./table.js";
import { command } from "./tools/jsonassay.js";

/** @typedef {(setting: {folder: string, quick: boolean}) => Promise<void>} Section */

/** @type {Record<string, Section>} */
const SECTIONS = { cost, latency, verdict, scale, shapes, real, busy };

const { values, positionals } = parseArgs({
  options: {
    quick: { type: "boolean", default: false },
    folder: { type: "string" },
    versions: { type: "string", default: "" },
  },
  allowPositionals: true,
});
if (!values.folder || Object.keys(networkInterfaces()).join() !== "lo") {
  throw new Error("start the benchmark with scripts/benchmark.sh, which keeps the tools off the network");
}

const version = (await command(values.folder, ["--version"])).output().trim();
const hardware = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${machine()}`;
console.log(`${new Date().toISOString().slice(0, 10)}, on ${hardware}: ${version}${values.versions}.\n`);
if (values.quick)
  console.log("The sizes are reduced, so these figures only show that the benchmark works.\n");

for (const name of positionals) {
  const start = performance.now();
  try {
    await SECTIONS[name]({ folder: mkdtempSync(join(values.folder, `${name}-`)), quick: values.quick });
  } catch (error) {
    console.log(`The section ${name} **failed**, and has no figures.\n`);
    console.error(error);
    process.exitCode = 1;
  }
  console.error(`The section ${name} took ${duration((performance.now() - start) / 1000)}.`);
}
