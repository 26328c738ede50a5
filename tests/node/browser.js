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
