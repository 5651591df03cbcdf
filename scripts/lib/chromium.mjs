import { installWithApt } from "./programs.mjs";
import { findProgram, run, tool } from "./shell.mjs";

/** @returns {string | undefined} A browser to drive; without one, Playwright uses its own. */
export function findChromium() {
  return (
    process.env.WORKBAY_CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome")
  );
}

export function installChromium() {
  if (findChromium() || installWithApt(["chromium"])) return;
  run(tool("playwright-core"), ["install", "chromium", "--only-shell"]);
}
