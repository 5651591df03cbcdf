import { findProgram, run, tool } from "./shell.mjs";

/** @returns {string | undefined} A browser to drive; without one, Playwright uses its own. */
export function findChromium() {
  return (
    process.env.WORKBAY_CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome")
  );
}

export function installChromium() {
  if (findChromium()) return;
  if (process.getuid?.() === 0 && findProgram("apt-get")) {
    run("apt-get", ["update", "-qq"]);
    run("apt-get", ["install", "-qqy", "--no-install-recommends", "chromium"]);
  } else {
    run(tool("playwright-core"), ["install", "chromium", "--only-shell"]);
  }
}
