// `npm run bench` measures everything; `npm run bench -- runs small` only some parts.
import { packageExtension } from "./lib/build.mjs";
import { installChromium } from "./lib/chromium.mjs";
import { installCodeServer } from "./lib/code-server.mjs";
import { installPeers } from "./lib/peers.mjs";
import { installMise, installPrograms, installSshd } from "./lib/programs.mjs";
import { run } from "./lib/shell.mjs";

packageExtension();
installPrograms();
installMise();
installSshd();
installCodeServer();
installChromium();
installPeers();
run(process.execPath, ["tests/bench/main.mjs", ...process.argv.slice(2)]);
