// Runs a program, and measures its time and peak memory.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {object} Cost
 * @property {number} seconds From start to exit.
 * @property {number} cpuSeconds User and system time.
 * @property {number} megabytes The peak resident size of the largest process.
 *
 * @typedef {Cost & {output: () => string}} Finished
 */

/**
 * Output goes to files, so that no reader slows the program down.
 * @param {string[]} command
 * @param {{cwd: string, env?: Record<string, string>, statuses?: number[]}} options
 * @returns {Promise<Finished>}
 */
export async function timed(command, { cwd, env = {}, statuses = [0] }) {
  const folder = mkdtempSync(join(cwd, "output-"));
  const [stdout, stderr, usage] = [join(folder, "stdout"), join(folder, "stderr"), join(folder, "usage")];
  const files = [stdout, stderr].map((path) => openSync(path, "w"));
  const start = performance.now();
  const child = spawn("time", ["--quiet", "--format=%U %S %M", `--output=${usage}`, ...command], {
    cwd,
    // Nothing is inherited: no key, no proxy and no setting of any tool.
    env: { PATH: process.env.PATH, HOME: cwd, TMPDIR: cwd, NO_COLOR: "1", ...env },
    stdio: ["ignore", ...files],
  });
  const [status] = await once(child, "exit");
  const seconds = (performance.now() - start) / 1000;
  files.forEach((file) => closeSync(file));
  if (!statuses.includes(status)) {
    const said = (readFileSync(stderr, "utf8") || readFileSync(stdout, "utf8")).slice(-1500);
    throw new Error(`${command.join(" ").slice(0, 300)} exited with ${status}:\n${said}`);
  }
  const [user, system, kibibytes] = readFileSync(usage, "utf8").split(" ").map(Number);
  const megabytes = (kibibytes * 1024) / 1e6;
  return { seconds, cpuSeconds: user + system, megabytes, output: () => readFileSync(stdout, "utf8") };
}

/**
 * The median run of up to five. After the `fewest`, no run starts once five seconds are spent.
 * @template {{seconds: number}} T
 * @param {() => Promise<T>} run
 */
export async function typical(run, fewest = 1) {
  const runs = [await run()];
  const spent = () => sum(runs.map(({ seconds }) => seconds));
  while (runs.length < fewest || (runs.length < 5 && spent() < 5)) runs.push(await run());
  return runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor((runs.length - 1) / 2)];
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
