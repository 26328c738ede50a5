// journeys.js PAGE DIFF_PAGE DIFF_JSON: uses two flame pages as a reader would, in one start of the browser.
// tests/e2e/flame.bats makes them: the first of the workload `branching`, and the second of two runs of `shares`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { withPage } from "./browser.js";
import { current, descend, pixel, rowsOf } from "./reading.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Record<string, (page: Page) => Promise<void>>} Journeys */

const [recordingFile, comparisonFile, comparisonJson] = process.argv.slice(2);
const ROW_HEIGHT = 19;

/** @type {(page: Page, selector: string) => Promise<string>} */
const textOf = async (page, selector) => (await page.textContent(selector)).replace(/\s+/g, " ").trim();

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const linesOf = async (page, selector) => (await rowsOf(page, selector)).map((cells) => cells.join(" "));

/** @type {(page: Page) => Promise<string>} */
const fragment = (page) => page.evaluate("location.hash");

/** @type {(page: Page) => Promise<number>} */
const scrollTop = (page) => page.$eval("#scroller", (scroller) => scroller.scrollTop);

/** @type {(page: Page, file: string, hash?: string) => Promise<void>} */
async function open(page, file, hash = "") {
  await page.goto("about:blank");
  await page.goto(pathToFileURL(resolve(file)).href + hash);
  await page.waitForSelector("body[data-ready]");
}

/** @type {(page: Page, start: string) => Promise<void>} */
async function chooseThreads(page, start) {
  const labels = await page.locator("#thread option").allTextContents();
  await page.selectOption("#thread", { label: labels.find((label) => label.startsWith(start)) });
}

/** @type {(page: Page, name: string) => Promise<void>} */
async function chooseFunction(page, name) {
  await page.click("#tab-functions");
  await page.click(`#functions td button:text-is("${name}")`);
}

/**
 * All that a reader can see of the view.
 * @param {Page} page
 */
function sight(page) {
  return page.$eval("body", (body) => ({
    fields: Array.from(
      body.querySelectorAll("input, select, output"),
      (field) => field.checked || field.value,
    ),
    tab: body.querySelector("[aria-selected=true]").id,
    details: body.querySelector("#details").textContent,
    neighbours: body.querySelector("#neighbours:not([hidden])")?.textContent,
  }));
}

/** @type {Journeys} */
const ofRecording = {
  async "Show all brings everything back"(page) {
    const start = await sight(page);
    assert.match(start.details, /100.00%, 2,000 events/);
    await page.click("#flames", { position: { x: 5, y: ROW_HEIGHT + 9 } });
    await chooseThreads(page, "helper");
    await page.press("#timeline", "ArrowRight");
    for (const field of ["#search", "#focus", "#ignore", "#hide"]) await page.fill(field, "e");
    await page.click("#reset");
    assert.deepEqual(await sight(page), start);
    assert.ok(await page.isDisabled("#reset"));
  },

  async "the address holds the view, and Back undoes a step"(page) {
    const steps = [
      () => chooseThreads(page, "branching (process"),
      () => page.fill("#ignore", "^ne+dle$"),
      () => page.locator("#search").pressSequentially("le&ft#"),
      () => page.check("#inverted"),
      async () => {
        await page.press("#flames", "ArrowDown");
        await page.keyboard.press("Enter");
      },
      () => page.press("#timeline", "Shift+ArrowLeft"),
    ];
    const sights = [await sight(page)];
    for (const step of steps) {
      await step();
      sights.push(await sight(page));
      assert.notDeepEqual(sights.at(-1), sights.at(-2));
    }
    assert.equal(await current(page), "store (inlined)");
    const address = await fragment(page);
    for (let step = steps.length - 1; step >= 0; step--) {
      await page.goBack();
      assert.deepEqual(await sight(page), sights[step]);
    }
    await open(page, recordingFile, address);
    assert.deepEqual(await sight(page), sights.at(-1));
  },

  async "an address that makes no sense shows everything"(page) {
    const start = await sight(page);
    await open(
      page,
      recordingFile,
      "#tab=x&event=%&colour=y&thread=process:0&range=9-3&zoom=a.b&callers=c&match=7&sort=constructor",
    );
    assert.deepEqual(await sight(page), start);
  },

  async "a double click zooms once, on that frame"(page) {
    await page.fill("#focus", "needle");
    await page.$eval("#scroller", (scroller) => (scroller.scrollTop = 19));
    const { x, y, width } = await page.locator("#flames").boundingBox();
    const place = { x: x + 0.9 * width, y: y + 9 };
    do await page.mouse.move(place.x, (place.y += ROW_HEIGHT));
    while ((await current(page)) !== "needle" && place.y < y + 10 * ROW_HEIGHT);
    await page.mouse.dblclick(place.x, place.y);
    assert.equal(await textOf(page, "#chosen"), "needle");
    assert.match(await textOf(page, "#details"), /^needle branching.*4.00%, 80 events/);
    assert.equal(await scrollTop(page), 19, "it stays under the pointer");
    await page.dblclick("#callers tr:first-child button");
    assert.equal(await textOf(page, "#chosen"), "main");
  },

  async "the place in a deep graph outlasts a change of tab"(page) {
    await page.$eval("#scroller", (scroller) => (scroller.scrollTop = 900));
    for (const tab of ["functions", "health", "graph"]) await page.click(`#tab-${tab}`);
    assert.equal(await scrollTop(page), 900);
  },

  async "matches are stepped through, the widest first"(page) {
    await page.fill("#search", "needle");
    assert.equal(await textOf(page, "#matched"), "5.00%, 100 matched");
    const stepTo = async (/** @type {string} */ key) => {
      await page.keyboard.press(key);
      return `${await textOf(page, "#place")}: ${(await textOf(page, "#details")).match(/[\d,]+ events/)}`;
    };
    assert.equal(await stepTo("Enter"), "1 of 2: 80 events");
    assert.equal(await stepTo("Enter"), "2 of 2: 20 events");
    assert.ok((await scrollTop(page)) > 70 * ROW_HEIGHT, "the deep one is in sight");
    assert.equal(await stepTo("Shift+Enter"), "1 of 2: 80 events");
    await page.check("#inverted");
    await page.fill("#search", "right");
    assert.equal(await stepTo("Enter"), "1 of 2: 100 events");
    assert.equal(await current(page), "right");
    await page.click("#next");
    assert.equal(await textOf(page, "#place"), "2 of 2");
    await page.press("#flames", "ArrowUp");
    assert.match(await current(page), /^(all|leaf)$/);
  },

  async "what the page shows can be searched for"(page) {
    for (const query of [
      "store (inlined)",
      " Store ",
      "store (inlined)  branching",
      "store (in…",
      "/^store .inlined.$/",
      "/^store$/",
    ]) {
      await page.fill("#search", query);
      assert.equal(await textOf(page, "#matched"), "20.00%, 400 matched", query);
    }
    await page.fill("#search", "/(/");
    assert.equal(await page.getAttribute("#search", "aria-invalid"), "true");
  },

  async "a function has its callers and callees, and recursion counts once"(page) {
    await chooseFunction(page, "leaf");
    assert.deepEqual(await linesOf(page, "#callers"), ["300 75.00% left", "100 25.00% right"]);
    await page.click("#callers button:text-is('right')");
    assert.deepEqual(await linesOf(page, "#callees"), ["100 50.00% itself", "100 50.00% leaf"]);
    await chooseFunction(page, "descend");
    assert.deepEqual((await linesOf(page, "#callers")).sort(), ["20 100.00% descend", "20 100.00% main"]);
  },

  async "focus, ignore and hide"(page) {
    await page.fill("#focus", "^(left|right)$");
    assert.equal(await textOf(page, "#kept"), "25.00%, 500 kept");
    await page.fill("#hide", "^(left|right)$");
    await chooseFunction(page, "main");
    assert.deepEqual(await linesOf(page, "#callees"), ["100 20.00% itself", "400 80.00% leaf"]);
    await page.click("#callees button");
    await page.click("#ignore-chosen");
    assert.equal(await textOf(page, "#kept"), "5.00%, 100 kept");
    await page.click("#reset");
    await page.fill("#hide", "leaf");
    assert.ok(
      (await linesOf(page, "#functions")).includes("400 20.00% 400 20.00% store (inlined) branching"),
    );
    await page.fill("#hide", ".");
    assert.equal(await textOf(page, "#kept"), "0.00%, 0 kept");
    await page.fill("#hide", "(");
    assert.equal(await page.getAttribute("#hide", "aria-invalid"), "true");
    await page.click("#tab-graph");
    assert.match(await textOf(page, "#details"), /2,000 events/);
  },

  async "Escape works anywhere, and takes back one thing at a time"(page) {
    await page.fill("#search", "leaf");
    await page.click("#flames", { position: { x: 5, y: ROW_HEIGHT + 9 } });
    await page.press("#theme", "Escape");
    assert.equal(await fragment(page), "#search=leaf");
    await page.keyboard.press("Escape");
    assert.equal(await fragment(page), "");
  },

  async "the threads go by how busy they are, and the timeline has an axis"(page) {
    const labels = await page.locator("#thread option").allTextContents();
    assert.deepEqual(
      labels.map((label) => label.replace(/\d+\/\d+|(?<=process )\d+/, "N")),
      [
        "all (3 threads)",
        "child (process N, 2 threads): 70.00%, 1,400",
        "branching (process N, 1 thread): 30.00%, 600",
        "child (N): 50.00%, 1,000",
        "branching (N): 30.00%, 600",
        "helper (N): 20.00%, 400",
      ],
    );
    await chooseThreads(page, "child (process");
    assert.match(await textOf(page, "#details"), /100.00%, 1,400 events/);
    assert.match(await descend(page), /^all;child;.*;crunch$/);

    /** @param {string} text */
    const nanoseconds = (text) => {
      const [, number, unit] = text.match(/([\d.]+) (\S+)$/);
      return number * { µs: 1e3, ms: 1e6, s: 1e9 }[unit];
    };
    const timeline = await page.locator("#timeline").boundingBox();
    const tick = page.locator("#axis span").last();
    const place = ((await tick.boundingBox()).x - timeline.x) / timeline.width;
    const time = nanoseconds(await tick.textContent()) / nanoseconds(await textOf(page, "#range"));
    assert.ok(time > 0.5 && Math.abs(place - time) < 0.01, `the tick for ${time} of the run is at ${place}`);
  },

  async "in a small window, Tab reaches every control and brings it into sight"(page) {
    await page.setViewportSize({ width: 340, height: 420 });
    await page.fill("#search", "leaf");
    await chooseFunction(page, "leaf");
    await page.click("#tab-graph");
    const controls = "button:enabled, select, input, canvas[tabindex]";
    const wanted = await page.$$eval(controls, (all) =>
      all.filter((each) => each.id && each.offsetWidth).map((each) => each.id),
    );
    const reached = new Set(["tab-graph"]);
    for (let presses = 0; presses < 2 * wanted.length && !reached.has("close-chosen"); presses++) {
      await page.keyboard.press("Tab");
      const id = await page.$eval(":focus", (focused) => {
        const { left, right, top, bottom } = focused.getBoundingClientRect();
        return left >= 0 && right <= 340 && bottom > 0 && top < 420 ? focused.id : "";
      });
      reached.add(id);
    }
    assert.ok(wanted.length > 15);
    assert.deepEqual(
      wanted.filter((id) => !reached.has(id)),
      [],
    );
    await page.setViewportSize({ width: 1200, height: 800 });
  },
};

/**
 * Old: first 6,000, second 6,000 and third 2,000. New: first 6,000, second 1,500 and fourth 500.
 * @type {Journeys}
 */
const ofComparison = {
  async "the table has diff's changes and noise"(page) {
    assert.equal(await textOf(page, "#verdict"), "−42.86% writes");
    await page.click("#tab-functions");
    const { rows } = JSON.parse(readFileSync(comparisonJson, "utf8")).tables[0];
    assert.equal(rows.length, 4);
    for (const { symbol, self } of rows) {
      const { change, noise, clear } = self[0];
      const cell = page.locator(`#functions tr:has(button:text-is("${symbol}")) td`).nth(2);
      const size = `${change < 0 ? "−" : "+"}${Math.abs(change).toFixed(2)} points`;
      assert.equal(await cell.textContent(), clear ? size : `~ ${size}`);
      assert.equal(await cell.getAttribute("title"), `noise: ${noise.toFixed(2)} points`);
    }
    await page.selectOption("#terms", "counts");
    await chooseFunction(page, "second");
    assert.deepEqual(await linesOf(page, "#callees"), ["6,000 → 1,500 −4,500 itself"]);
  },

  async "code that did not change does not seem to grow"(page) {
    const fillOf = async (/** @type {string} */ name) => {
      await page.hover("#flames", { position: { x: 1, y: 1 } });
      const y = ((await descend(page)).split(";").length - 1) * ROW_HEIGHT;
      for (const x of [100, 1100]) {
        await page.hover("#flames", { position: { x, y: y + 9 } });
        if ((await current(page)) !== name) continue;
        await page.keyboard.press("Home");
        return pixel(page, x, y + 1);
      }
      return "not drawn";
    };
    assert.equal(await fillOf("first"), "216,207,230,255");
    assert.match(await textOf(page, "#legend"), /its share grew.*only the share moved/);
    await page.selectOption("#terms", "counts");
    assert.equal(await fillOf("first"), "220,222,226,255");
    await page.fill("#focus", "third|fourth");
    assert.equal(await fillOf("fourth"), "238,132,51,255");
    assert.match(await descend(page), /;third$/);
    await page.selectOption("#side", "new");
    assert.match(await descend(page), /;fourth$/);
  },
};

await withPage(recordingFile, {}, async (page) => {
  for (const [file, journeys] of [
    [recordingFile, ofRecording],
    [comparisonFile, ofComparison],
  ]) {
    for (const [name, journey] of Object.entries(journeys)) {
      console.log(name);
      await open(page, file);
      await journey(page);
    }
  }
});
