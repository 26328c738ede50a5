// Opens a file in the machine's own Chromium, with no network.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export async function withPage(path, options, use) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true, ...options });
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
