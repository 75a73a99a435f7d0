// The suites that are measured, and the answers of the scripted model.

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {{id: string, input: string, expected: Record<string, unknown>, family?: string, schema?: object}} Case
 * @typedef {{schema: object, cases: Case[], settings: string}} Work `settings` is the rest of suite.toml.
 * @typedef {(draw: number) => boolean} Model Whether it is right on a case that drew 0 to 99.
 */

/** @satisfies {Record<string, Model>} */
export const MODELS = {
  /** Right on 90% of the cases. */
  good: (draw) => draw < 90,
  /** As good, with two cases in 100 lost and two gained. */
  equal: (draw) => draw < 88 || draw >= 98,
  /** Twenty points worse, with 22 cases in 100 lost and two gained. */
  regressed: (draw) => draw < 68 || draw >= 98,
};

/** Any 100 cases in a row draw each number once. @param {number} index */
const drawOf = (index) => (index * 37) % 100;

/** The position of the case that a message asks, if any. @param {string} input */
export function caseOf(input) {
  const found = /^Order (\d+):/.exec(input);
  return found ? Number(found[1]) : undefined;
}

/**
 * A wrong answer is cut short, fenced, off the schema, or valid with a wrong value.
 * @param {Work} work @param {number} index @param {Model} model
 */
export function answer(work, index, model) {
  const { expected } = work.cases[index];
  const draw = drawOf(index);
  const reordered = Array.isArray(expected.lines)
    ? { ...expected, lines: expected.lines.toReversed() }
    : expected;
  const right = JSON.stringify(reordered, null, 1);
  if (model(draw)) return right;
  if (draw === 90) return right.slice(0, right.length / 2);
  if (draw === 91) return `\`\`\`json\n${right}\n\`\`\``;
  if (draw === 92) return right.replace('"quantity"', '"count"');
  return right.replaceAll(/(?<="quantity": )\d+/g, (quantity) => String(Number(quantity) + 1));
}

/** @param {Work} work @param {Model} model */
export function rightAnswers(work, model) {
  return work.cases.filter((_, index) => model(drawOf(index))).length;
}

/** @param {Record<string, object>} properties */
export function objectOf(properties) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

export const LINE = {
  sku: { type: "string", pattern: "^[A-Z]{3}-[0-9]{5}$" },
  quantity: { type: "integer", minimum: 1, maximum: 100 },
  price: { type: "number", minimum: 0 },
};

/** @param {number} index */
export function line(index) {
  const sku = `SKU-${String((index * 7919) % 100_000).padStart(5, "0")}`;
  return { sku, quantity: 1 + (index % 19), price: (199 + ((index * 131) % 9000)) / 100 };
}

export const ORDER = {
  order: { type: "integer" },
  ...LINE,
  currency: { enum: ["EUR", "USD", "GBP"] },
  express: { type: "boolean" },
  address: objectOf({ street: { type: "string" }, city: { type: "string" } }),
};

/** Orders with eight fields, in ten families. @param {number} count @returns {Work} */
export function orders(count) {
  const cases = Array.from({ length: count }, (_, order) => {
    const { sku, quantity, price } = line(order);
    const [currency, express] = [ORDER.currency.enum[order % 3], order % 7 === 0];
    const address = {
      street: `${1 + (order % 200)} Mill Lane`,
      city: ["Leeds", "Porto", "Graz", "Lyon"][order % 4],
    };
    return {
      id: `order-${order}`,
      family: `region-${order % 10}`,
      input:
        `Order ${order}: please send ${quantity} of ${sku} at ${price} ${currency} each ` +
        `to ${address.street}, ${address.city}${express ? ", by express" : ""}.`,
      expected: { order, sku, quantity, price, currency, express, address },
    };
  });
  return { schema: objectOf(ORDER), cases, settings: 'instructions = "Extract the order."\n' };
}

/** @param {unknown[]} values */
export function jsonLines(values) {
  return values.map((value) => `${JSON.stringify(value)}\n`).join("");
}

/**
 * Makes `folder` with the suite in `folder/suite`.
 * @param {string} folder
 * @param {Work} work
 */
export function writeSuite(folder, work) {
  const suite = join(folder, "suite");
  mkdirSync(suite, { recursive: true });
  writeFileSync(join(suite, "suite.toml"), `schema = "schema.json"\ncases = "cases.jsonl"\n${work.settings}`);
  writeFileSync(join(suite, "schema.json"), JSON.stringify(work.schema));
  writeFileSync(join(suite, "cases.jsonl"), jsonLines(work.cases));
  return folder;
}

/**
 * Writes a file for `score`, with every case once for each of `rounds`.
 * @param {string} path @param {Work} work @param {Model} model
 * @param {{candidate: string, mode?: string}[]} rounds
 */
export function writeAnswers(path, work, model, rounds) {
  const answers = work.cases.map(({ id }, index) => ({ case: id, output: answer(work, index, model) }));
  writeFileSync(path, "");
  for (const round of rounds) appendFileSync(path, jsonLines(answers.map((one) => ({ ...one, ...round }))));
}
