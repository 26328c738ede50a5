// svg.js DEEP CHANGE: uses the SVG flame graphs that tests/e2e/svg.bats makes, all in one browser.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { withPage } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

const [deep, change] = process.argv.slice(2);

/**
 * Where the first element of a selector is in the window, and whether a pointer at its centre would reach it.
 * @param {Page} page
 * @param {string} selector
 */
const placeOf = (page, selector) =>
  page.evaluate((selector) => {
    const { document } = globalThis;
    const element = document.querySelector(selector);
    const { x, y, width, height } = element.getBoundingClientRect();
    const centre = [x + width / 2, y + height / 2];
    const isInSight = element.parentNode.contains(document.elementFromPoint(...centre));
    return { centre, width, isInSight };
  }, selector);

/** @type {(page: Page, selector: string) => Promise<string>} */
const textOf = (page, selector) =>
  page.evaluate((selector) => globalThis.document.querySelector(selector).textContent, selector);

/** @type {(page: Page, selector: string) => Promise<void>} */
const click = async (page, selector) => page.mouse.click(...(await placeOf(page, selector)).centre);

/** @type {(page: Page, query: string) => Promise<string>} */
async function search(page, query) {
  await page.keyboard.press("Escape");
  await click(page, "#search");
  await page.keyboard.type(query);
  return textOf(page, "#matched");
}

const HAY = '[data-weight="1500"] rect';

/** @param {Page} page */
async function opensOnTheGraphAndZooms(page) {
  const whole = await placeOf(page, "#frames rect");
  const hay = await placeOf(page, HAY);
  assert.ok(whole.isInSight && hay.isInSight);
  assert.ok(Math.abs(hay.width / whole.width - 0.75) < 0.01);
  await page.mouse.dblclick(...hay.centre);
  assert.ok(Math.abs((await placeOf(page, HAY)).width - whole.width) < 2);
  assert.equal(await textOf(page, "#details"), "hay1,500 events, 75.00% of all");
  await click(page, "#reset");
  assert.ok(Math.abs((await placeOf(page, HAY)).width - hay.width) < 2);
}

/** @param {Page} page */
async function searches(page) {
  assert.equal(await search(page, "descend"), "1.00% matched, 101 frames", "recursion counts once");
  assert.equal(await search(page, "/^(hay|desc)/"), "76.00% matched, 102 frames");
  assert.equal(await search(page, "/(/"), "That pattern is not valid.");
  assert.equal(await search(page, "h.y"), "No match");
  assert.equal(await search(page, "Needle (inlined) "), "25.00% matched, 2 frames");
}

/** @param {Page} page */
async function stepsThroughMatches(page) {
  await search(page, "needle");
  await page.keyboard.press("Enter");
  assert.match(await textOf(page, ".current title"), /^needle\n480 events/, "the widest is first");
  await page.keyboard.press("Enter");
  assert.equal(await textOf(page, "#matched"), "25.00% matched, 2 of 2 frames");
  assert.equal(await textOf(page, ".current text"), "needle", "it has zoomed until the name fits");
  assert.ok((await placeOf(page, ".current rect")).isInSight);
  assert.ok(!(await placeOf(page, "#frames rect")).isInSight, "it has scrolled");
  await click(page, "#next");
  assert.equal(await textOf(page, "#matched"), "25.00% matched, 1 of 2 frames");
  assert.ok((await placeOf(page, ".current rect")).isInSight);
  await click(page, "#previous");
  assert.equal(await textOf(page, "#matched"), "25.00% matched, 2 of 2 frames");
}

/** @param {Page} page */
async function searchesBothSides(page) {
  await page.goto(pathToFileURL(change).href);
  assert.equal(await search(page, "first"), "42.86% of old and 75.00% of new matched, 1 frame");
  assert.equal(await textOf(page, ".match text"), "first (count within noise)");
}

/** @param {Page} page */
async function isAPictureWithoutScripts(page) {
  writeFileSync("picture.html", "<!doctype html><canvas width=1200 height=400></canvas>");
  await page.goto(pathToFileURL("picture.html").href);
  const paintedShare = await page.evaluate(
    async (source) => {
      const image = new globalThis.Image();
      image.src = source;
      await image.decode();
      const context = globalThis.document.querySelector("canvas").getContext("2d");
      context.drawImage(image, 0, 0);
      const blues = context.getImageData(0, 78, 1200, 1).data.filter((_, i) => i % 4 === 2);
      return blues.filter((blue) => blue > 0 && blue < 250).length / blues.length;
    },
    `data:image/svg+xml;base64,${readFileSync(deep, "base64")}`,
  );
  assert.ok(paintedShare > 0.95, "the root is just below the heading");
}

await withPage(deep, {}, async (page) => {
  await opensOnTheGraphAndZooms(page);
  await searches(page);
  await stepsThroughMatches(page);
  await searchesBothSides(page);
  await isAPictureWithoutScripts(page);
});
