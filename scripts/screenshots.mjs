import { packageExtension } from "./lib/build.mjs";
import { installChromium } from "./lib/chromium.mjs";
import { run } from "./lib/shell.mjs";

packageExtension();
installChromium();
run(process.execPath, ["tests/screenshots/main.mjs"]);
