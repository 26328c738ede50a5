// drive.js SCENARIO FILE [ARGUMENT]: uses a page as a reader would. tests/e2e/flame.bats makes the files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { withPage } from "./browser.js";
import { current, descend, pixel, rowsOf } from "./reading.js";

const [scenario, file, argument] = process.argv.slice(2);

const withFlame = (options, use) =>
  withPage(file, options, async (page) => {
    await page.waitForSelector("body[data-ready]");
    await use(page);
  });

const scenarios = {
  // Of smear, and then calls.
  graph: () =>
    withFlame({}, async (page) => {
      assert.ok(await page.isHidden("#native"), "there is no Python");
      await page.selectOption("#width", { index: 1 });
      assert.match(await descend(page), /^all;smear;_start;.*;main;touch$/);
      await page.selectOption("#width", { index: 0 });
      await page.selectOption("#thread", {
        label: (await page.locator("#thread option").allTextContents()).find((label) =>
          label.startsWith("calls"),
        ),
      });
      assert.match(await descend(page), /^all;calls;.*;main;nested;outer;inner/);
      await page.selectOption("#thread", { index: 0 });

      await page.click("#flames", { position: { x: 1100, y: 28 } });
      assert.equal(await current(page), "smear");
      await page.hover("#flames", { position: { x: 5, y: 47 } });
      await page.keyboard.press("ArrowUp");
      assert.equal(await current(page), "smear", "it has zoomed to the whole width");
      await page.click("#reset");
      await page.hover("#flames", { position: { x: 30, y: 28 } });
      assert.equal(await current(page), "calls");

      const share = (await page.textContent("#details")).match(/[\d.]+%, [\d.]+ m?s/)[0];
      const before = await pixel(page, 1100, 28);
      await page.keyboard.press("/");
      await page.keyboard.type("/^calls$/");
      assert.equal(await page.textContent("#matched"), `${share} matched`);
      assert.notEqual(await pixel(page, 1100, 28), before, "what does not match is dimmed");
      await page.fill("#search", "");

      await page.check("#inverted");
      assert.match(await descend(page), /^all;spin \(inlined\);.*;main;.*;_start;(smear|calls)$/);
      await page.uncheck("#inverted");

      const timeline = await page.locator("#timeline").boundingBox();
      await page.mouse.move(timeline.x + timeline.width - 1, timeline.y + 9);
      await page.mouse.down();
      await page.mouse.move(timeline.x + timeline.width * 0.95, timeline.y + 9);
      await page.mouse.up();
      assert.match(await descend(page), /^all;calls;/);
      await page.focus("#timeline");
      await page.keyboard.press("Escape");
      assert.match(await page.textContent("#range"), /^0 ms to/);
    }),

  // Of a shell that spins for a moment and then sleeps for far longer.
  lanes: () =>
    withFlame({}, async (page) => {
      const lanes = await page.locator("#lanes").boundingBox();
      const colour = await page.$eval("#lanes", (canvas) =>
        canvas
          .getContext("2d")
          .getImageData(canvas.width - 40, 8, 1, 1)
          .data.join(),
      );
      assert.equal(colour, "169,196,221,255", "the first thread sleeps near the end");
      await page.selectOption("#width", "offcpu-time");
      await page.mouse.move(lanes.x + lanes.width * 0.9, lanes.y + 8);
      await page.mouse.down();
      await page.mouse.move(lanes.x + lanes.width * 0.95, lanes.y + 8);
      await page.mouse.up();
      assert.doesNotMatch(await page.textContent("#range"), /^0 ms to/);
      assert.match(await descend(page), /;doze;/);
    }),

  colours: () =>
    withFlame({ colorScheme: "dark" }, async (page) => {
      const background = () =>
        page.$eval("body", (body) => body.ownerDocument.defaultView.getComputedStyle(body).backgroundColor);
      assert.equal(await background(), "rgb(21, 24, 28)");
      await page.click("#theme");
      assert.equal(await background(), "rgb(255, 255, 255)");
      await page.selectOption("#colour", "faults-per-cpu-ms");
      const lightness = async (x) =>
        (await pixel(page, x, 28)).split(",").reduce((sum, channel) => sum + Number(channel), 0);
      assert.ok(
        (await lightness(1100)) < (await lightness(100)),
        "smear, with its faults, is darker than calls",
      );
      await page.focus("#timeline");
      for (const key of ["ArrowRight", ...Array(4).fill("Shift+ArrowLeft")]) await page.keyboard.press(key);
      assert.match(await page.textContent("#details"), /faults-per-cpu-ms: withheld \(too few samples/);
      assert.equal(await pixel(page, 600, 9), "220,222,226,255");
      await page.selectOption("#colour", "binary");
      assert.match(await page.textContent("#legend"), /smear/);
    }),

  // Of tests/x86/regions. The argument is the report's JSON, by symbol.
  bottlenecks: () =>
    withFlame({}, async (page) => {
      const { rows } = JSON.parse(readFileSync(argument, "utf8")).tables[0];
      const fills = { first: "61,187,153,255", second: "232,128,58,255", third: "86,180,233,255" };
      const width = await page.$eval("#flames", (canvas) => canvas.clientWidth);
      const depth = (await descend(page)).split(";").findIndex((name) => name in fills);
      const y = 19 * depth + 1;
      const seen = new Set();
      for (const x of [0.2, 0.5, 0.8].map((share) => Math.round(share * width))) {
        await page.hover("#flames", { position: { x: 1, y: 1 } });
        const fill = await pixel(page, x, y);
        await page.hover("#flames", { position: { x, y } });
        const name = await current(page);
        const { children_bottleneck } = rows.find((row) => row.symbol === name);
        assert.equal(fill, fills[name], name);
        assert.ok((await page.textContent("#details")).includes(`bottleneck: ${children_bottleneck} `), name);
        seen.add(name);
      }
      assert.equal(seen.size, 3);
    }),

  // The argument is the report's JSON, by binary and symbol.
  table: () =>
    withFlame({}, async (page) => {
      const { events, rows } = JSON.parse(readFileSync(argument, "utf8")).tables[0];
      await page.click("#tab-functions");
      const named = rows.filter(
        (row) => !row.inlined && ["smear", "calls"].includes(row.dso) && !row.symbol.startsWith("0x"),
      );
      assert.ok(named.length > 3);
      for (const row of named) {
        // The table shows only its first rows, and the kernel's functions can fill those.
        await page.fill("#search", row.symbol);
        const shown = await rowsOf(page, "#functions");
        const cells = shown.find((each) => each.at(-2) === row.symbol && each.at(-1) === row.dso);
        const shares = events.flatMap((event, i) =>
          [row.self[i], row.children[i]].map(
            ({ period }) => `${((100 * period) / event.period).toFixed(2)}%`,
          ),
        );
        assert.deepEqual(
          cells.slice(0, 4).map((cell) => cell.split(" ").at(-1)),
          shares,
          row.symbol,
        );
        const { value, error, withheld } = row.metrics[0];
        const numbers = (cells[4].replaceAll(",", "").match(/[\d.]+/g) ?? []).map(Number);
        assert.equal(cells[4] === "withheld", withheld !== null, row.symbol);
        if (!withheld)
          assert.ok(
            Math.abs(numbers[0] - value) <= value / 100 && Math.abs(numbers[1] - error) <= error / 20,
            `${cells[4]} is ${value} ± ${error}`,
          );
      }
    }),

  // The argument lists the totals of the page's events, in the order in which it offers them.
  totals: () =>
    withFlame({}, async (page) => {
      const totals = JSON.parse(argument);
      assert.equal(await page.locator("#width option").count(), totals.length);
      for (const [index, total] of totals.entries()) {
        if (index) await page.selectOption("#width", { index });
        await page.focus("#flames");
        await page.keyboard.press("Home");
        assert.match(
          (await page.textContent("#details")).replaceAll(",", ""),
          new RegExp(`100.00% ${total} events`),
        );
      }
    }),

  source: () =>
    withFlame({}, async (page) => {
      await page.click("#tab-functions");
      assert.match(
        (await rowsOf(page, "#functions"))[0][0],
        /^[\d.]+ m?s [\d.]+%$/,
        "a time is beside the share",
      );
      await page.click("th:nth-child(3) button");
      assert.equal((await rowsOf(page, "#functions"))[0].at(-2), "touch");
      await page.click("th:nth-child(3) button");
      assert.notEqual((await rowsOf(page, "#functions"))[0].at(-2), "touch");
      await page.click("th:nth-child(3) button");
      await page.click("td button:text-is('touch')");
      await page.click("#source-chosen");
      assert.ok(
        (await rowsOf(page, "#source")).some(
          (cells) => cells[1] === "100.00%" && cells.at(-1).includes("*next_page = 1;"),
        ),
      );
      await page.click("#tab-health");
      assert.match(await page.textContent("#health"), /lost.*complete/);
    }),

  // Of shares.py.
  python: () =>
    withFlame({}, async (page) => {
      // On a busy machine, the stacks that are marked as approximate can be the widest.
      const heaviest = async () => (await descend(page)).replace(/;\[approximate Python frames\]/, "");
      const whole = await page.textContent("#details");
      await page.fill("#focus", "^py::heavy:");
      assert.match(await heaviest(), /^all;python3(;py::[^;]*)*;py::heavy:[^;]*$/);
      assert.match(await page.textContent("#legend"), /shares\.py/);
      await page.fill("#hide", "^py::heavy:");
      assert.match(await heaviest(), /^all;python3(;py::[^;]*)*;py::\w+_caller:[^;]*$/);
      await page.click("#reset");

      await page.check("#native");
      await page.press("#flames", "Home");
      assert.equal(await page.textContent("#details"), whole, "no sample was dropped");
      await page.fill("#focus", "^py::heavy:");
      assert.match(await heaviest(), /;Py_BytesMain;.*;py::heavy:/);
      await page.reload();
      await page.waitForSelector("body[data-ready]");
      assert.ok(await page.isChecked("#native"));
    }),

  // The argument is a thread's name.
  names: () =>
    withFlame({}, async (page) => {
      assert.ok(
        (await page.locator("#thread option").allTextContents()).some((label) => label.startsWith(argument)),
      );
      assert.equal(await page.locator("body img, body svg").count(), 0);
      assert.match(await page.title(), /<\/title>/);
      const fitted = (name, room) => page.evaluate(`fittedName(${JSON.stringify(name)}, ${room})`);
      assert.equal(await fitted("std::map<a::b, c<d> >::find", 15), "std::map::find");
      assert.equal(await fitted("std::map<a::b, c<d> >::operator<", 10), "operator<");
      assert.equal(await fitted("<a::B as c::D>::next", 12), "next");
      assert.equal(await fitted("org.app.text.Parser.parse", 14), "Parser.parse");
      assert.equal(await fitted("js::parse:/app/lib/a.js:7", 18), "js::parse:a.js:7");
      assert.equal(await fitted("[libLLVM-14.so.1]", 12), "[libLLVM-14…");
      assert.equal(await fitted("compute_everything", 8), "compute…");
    }),

  // Prints the total that speedscope exports again, having read folded stacks.
  speedscope: () =>
    withPage(
      fileURLToPath(new URL("node_modules/speedscope/dist/release/index.html", import.meta.url)),
      {},
      async (page) => {
        await page.setInputFiles("input[type=file]", file);
        const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Export")]);
        const { startValue, endValue } = JSON.parse(readFileSync(await download.path(), "utf8")).profiles[0];
        console.log(endValue - startValue);
      },
    ),
};

await scenarios[scenario]();
