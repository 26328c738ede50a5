// How a test reads the flame page.

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page) => Promise<string | null>} */
export const current = (page) => page.textContent("#details b");

/** @type {(page: Page, panel: string) => Promise<string[][]>} */
export const rowsOf = (page, panel) =>
  page.$$eval(`${panel} tbody tr`, (rows) =>
    rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)),
  );

/** @type {(page: Page, x: number, y: number) => Promise<string>} */
export const pixel = (page, x, y) =>
  page.$eval("#flames", (canvas, at) => canvas.getContext("2d").getImageData(at.x, at.y, 1, 1).data.join(), {
    x,
    y,
  });

/**
 * Follows the widest frames from the root, by keyboard.
 * @param {Page} page
 */
export async function descend(page) {
  await page.focus("#flames");
  await page.keyboard.press("Home");
  const path = [];
  for (let name; (name = await current(page)) !== path.at(-1); await page.keyboard.press("ArrowDown"))
    path.push(name);
  return path.join(";");
}
