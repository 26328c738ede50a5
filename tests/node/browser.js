// Opens a file in one of the machine's own browsers, with no network. COHORT_BROWSER is "chromium", the
// default, or "firefox".
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("playwright-core").BrowserContextOptions} Options */

/** @param {string} program */
const pathOf = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

// A page's `offline` does not stop what the browser fetches for itself, so neither may look up a name.
/** @type {Record<string, (options: Options) => Promise<import("playwright-core").Browser>>} */
const launchers = {
  chromium: () =>
    chromium.launch({
      executablePath: pathOf("chromium"),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"],
    }),

  // This channel speaks WebDriver BiDi to an ordinary Firefox. It cannot emulate media, so the colour scheme
  // is the browser's own, and page.emulateMedia() does nothing.
  firefox: ({ colorScheme }) =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: pathOf("firefox-esr"),
      firefoxUserPrefs: {
        "layout.css.prefers-color-scheme.content-override": colorScheme === "dark" ? 0 : 1,
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
      },
    }),
};

/**
 * Mends what Playwright does wrongly in Firefox.
 * @param {import("playwright-core").Page} page
 */
function mendForFirefox(page) {
  // Firefox counts clicks only within one list of actions, and Playwright sends a list for each.
  const session = page._connection.toImpl(page).delegate._session;
  const click = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
  page.mouse.dblclick = async (x, y) => {
    await page.mouse.move(x, y);
    await session.send("input.performActions", {
      context: session.sessionId,
      actions: [{ type: "pointer", id: "pw_mouse", actions: [...click, ...click] }],
    });
  };
  page.dblclick = async (selector, { position } = {}) => {
    await page.hover(selector, { position });
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    await page.mouse.dblclick(x + (position?.x ?? width / 2), y + (position?.y ?? height / 2));
  };

  // Playwright never hears of a step to an address that has no fragment, so page.url() is then out of date.
  // These steps must stay within the document.
  const go = (steps) =>
    new Promise((arrived) => {
      globalThis.addEventListener("popstate", () => globalThis.setTimeout(arrived), { once: true });
      globalThis.history.go(steps);
    });
  page.goBack = () => page.evaluate(go, -1);
  page.goForward = () => page.evaluate(go, 1);
}

export const browserName = process.env.COHORT_BROWSER || "chromium";

/**
 * Fails if the page throws or opens a dialog.
 * @param {string} path
 * @param {Options} options
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 */
export async function withPage(path, options, use) {
  if (!Object.hasOwn(launchers, browserName))
    throw new Error(`COHORT_BROWSER is "${browserName}"; it may be ${Object.keys(launchers).join(" or ")}`);
  const browser = await launchers[browserName](options);
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true, ...options });
    if (browserName === "firefox") mendForFirefox(page);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
    await page.goto(pathToFileURL(resolve(path)).href);
    await use(page);
    if (faults.length) throw new Error(faults.join("\n"));
  } finally {
    await browser.close();
  }
}
