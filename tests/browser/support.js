// Runs the binary in an empty folder, and opens its pages from disk as a reader would.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { JSONASSAY_TEST_BINARY: binary, JSONASSAY_TEST_CHROMIUM: executablePath } = process.env;
assert(binary && executablePath, "run these tests with scripts/test-browser.sh");

const folder = mkdtempSync(join(tmpdir(), "jsonassay-"));
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Makes a copy of the stored real run the latest one. */
export function addRealRun() {
  cpSync(join(import.meta.dirname, "../fixtures/format-1"), join(folder, "runs/real"), { recursive: true });
}

export function write(name, text) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export function writeLines(name, values) {
  return write(name, values.map((value) => JSON.stringify(value)).join("\n"));
}

/** What a command prints. A verdict of any kind is fine, and an error is not. */
export function jsonassay(...args) {
  const { status, stdout, stderr } = spawnSync(binary, args, { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 30 });
  assert([0, 1, 4].includes(status), stderr);
  return stdout;
}

export function figures(...args) {
  return JSON.parse(jsonassay(...args, "--format", "json"));
}

/** Opens a command's page. The test fails if the page logs anything, asks for anything or opens a dialog. */
export async function open(test, args, options = {}) {
  const url = pathToFileURL(write(`${crypto.randomUUID()}.html`, jsonassay(...args, "--format", "html"))).href;
  const page = await browser.newPage(options);
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().split("#")[0] === url || faults.push(`a request: ${request.url()}`));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** How many requests and cases the explorer says that it found. */
export async function found(page) {
  const numbers = (await page.locator("#found").textContent()).replaceAll(",", "").match(/\d+/g);
  return { requests: Number(numbers[0]), cases: Number(numbers[1]) };
}

/** Clicks a link into the explorer, and waits until it has been followed. */
export async function follow(link) {
  await link.evaluate((anchor) => {
    const arrived = Promise.withResolvers();
    if (anchor.href === location.href) arrived.resolve();
    addEventListener("hashchange", () => arrived.resolve(), { once: true });
    anchor.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    return arrived.promise;
  });
  return found(link.page());
}
