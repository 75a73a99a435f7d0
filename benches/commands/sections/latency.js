// How far each tool's median latency is from the delay that the server itself measured.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Scripted } from "../server.js";
import { printTable, target } from "../table.js";
import { median } from "../timed.js";
import { inspect } from "../tools/inspect.js";
import { prepare, runVerified } from "../tools/job.js";
import { jsonassay, jsonassayUnder } from "../tools/jsonassay.js";
import { promptfoo } from "../tools/promptfoo.js";
import { orders } from "../work.js";

const DELAY_MS = 50;
const WRITE_MS = 5;
const SYNC_MS = 250;

/**
 * Sockets are written with other system calls than these, and so keep their speed.
 * @param {string} trace
 */
function slowDisk(trace) {
  const delays = [
    `--inject=write:delay_enter=${WRITE_MS}ms`,
    `--inject=fsync,fdatasync:delay_enter=${SYNC_MS}ms`,
  ];
  return [
    "strace",
    "--follow-forks",
    "--seccomp-bpf",
    "--decode-fds=path",
    "--trace=write,fsync,fdatasync",
    ...delays,
    `--output=${trace}`,
  ];
}

/** @type {import("../main.js").Section} */
export async function latency({ folder, quick }) {
  const rows = [];
  for (const inFlight of [1, 8]) {
    const work = orders((quick ? 30 : 60) * (inFlight === 1 ? 1 : 4));
    using server = await Scripted.start(work);
    server.delayMs = DELAY_MS;
    const job = await prepare({ folder, work, url: server.url, inFlight });

    const errorOf = async (/** @type {import("../tools/job.js").Tool} */ tool) => {
      const result = await runVerified(tool, job, server);
      assert.equal(
        server.mostInFlight,
        inFlight,
        `${tool.name} had at most ${server.mostInFlight} requests in flight`,
      );
      return (await result.medianLatencyMs()) - median(server.served.map(({ milliseconds }) => milliseconds));
    };
    /** @param {string} name @param {number} ours @param {string[]} peers */
    const row = (name, ours, peers) => [name, signed(ours), ...peers, target("1 ms", Math.abs(ours) <= 1)];

    const name = `${work.cases.length} requests, ${inFlight} in flight`;
    rows.push(
      row(name, await errorOf(jsonassay), [await errorOf(promptfoo), await errorOf(inspect)].map(signed)),
    );

    const trace = join(folder, "slow-disk.log");
    const slowed = await errorOf(jsonassayUnder(slowDisk(trace)));
    const writes = readFileSync(trace, "utf8").match(/write\(\d+<[^>]*attempts\.jsonl>/g) ?? [];
    assert(writes.length >= work.cases.length, "the attempts were not written to the slow disk");
    rows.push(row(`${name}, slow disk`, slowed, ["not measured", "not measured"]));
  }
  const title = `Error of the reported median, at a delay of ${DELAY_MS} ms`;
  printTable([title, jsonassay.name, promptfoo.name, inspect.name, "Target"], rows);
}

/** @param {number} milliseconds */
function signed(milliseconds) {
  return `${milliseconds < 0 ? "" : "+"}${milliseconds.toFixed(2)} ms`;
}
