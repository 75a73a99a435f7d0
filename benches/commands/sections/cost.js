// Start-up, overhead and memory, against a server that answers at once.

import { join } from "node:path";
import { Scripted } from "../server.js";
import { duration, figure, printTable, shareOf, whole } from "../table.js";
import { typical } from "../timed.js";
import { bareRequest } from "../tools/bare.js";
import { inspect } from "../tools/inspect.js";
import { prepare, runVerified } from "../tools/job.js";
import { jsonassay } from "../tools/jsonassay.js";
import { promptfoo } from "../tools/promptfoo.js";
import { orders } from "../work.js";

/** @type {import("../main.js").Section} */
export async function cost({ folder, quick }) {
  const cases = quick ? 200 : 2000;
  using oneServer = await Scripted.start(orders(1));
  using server = await Scripted.start(orders(cases));
  const one = await prepare({ folder: join(folder, "one"), work: orders(1), url: oneServer.url });
  const many = await prepare({ folder: join(folder, "many"), work: orders(cases), url: server.url });

  const bare = async (/** @type {boolean} */ stream) => {
    const { seconds } = await typical(async () => {
      server.reset();
      const request = await bareRequest(many, stream);
      server.assertEachCaseAskedOnce("the bare client");
      return request;
    });
    return seconds;
  };
  const [streamed, inOnePiece] = [await bare(true), await bare(false)];

  const tools = [jsonassay, promptfoo, inspect];
  /** @type {{startUp: number, overhead: number, megabytes: number}[]} */
  const costs = [];
  for (const tool of tools) {
    // The first start fills the system's file cache, and the tool's own caches of compiled code.
    await runVerified(tool, one, oneServer);
    const startUp = (await typical(() => runVerified(tool, one, oneServer))).seconds;
    const { seconds, megabytes } = await typical(() => runVerified(tool, many, server));
    const overhead = (seconds - startUp) / (cases - 1) - (tool === jsonassay ? streamed : inOnePiece);
    costs.push({ startUp, overhead, megabytes });
  }

  /**
   * @param {string} name
   * @param {keyof (typeof costs)[0]} key
   * @param {(value: number) => string} show
   * @param {number} parts
   */
  const row = (name, key, show, parts) => {
    const [ours, ...peers] = costs.map((one) => one[key]);
    return [name, show(ours), ...peers.map(show), ...shareOf(ours, Math.min(...peers), parts)];
  };
  printTable(
    ["The tool's own cost", ...tools.map(({ name }) => name), "Of the better peer's", "Target"],
    [
      row("Start-up: a run of one case", "startUp", duration, 20),
      row("Overhead per request", "overhead", duration, 20),
      row(`Peak memory, ${whole(cases)} cases`, "megabytes", (value) => figure(value, "MB"), 10),
    ],
  );
  console.log(
    `The bare client takes ${duration(streamed)} for a streamed answer, and ${duration(inOnePiece)} for a whole one.\n`,
  );
}
