import { join } from "node:path";
import { root } from "../../scripts/lib/shell.mjs";

const GOODS = { "Tide table": 4, "Brass compass": 38, "Mooring line": 22, "Storm lantern": 45 };

export const page = (banner) => `<!doctype html>
<link rel="stylesheet" href="/style.css" />

<h1>Harbour Goods</h1>
<p class="banner">${banner}</p>
<ul>
${Object.entries(GOODS)
  .map(([name, price]) => `  <li>${name} <b>$${price}</b></li>`)
  .join("\n")}
</ul>
`;

/** A Vite app with no settings for Workbay. It installs offline, from this project's own Vite. */
export const SHOP = {
  "package.json": JSON.stringify({
    name: "shop",
    scripts: { dev: "vite" },
    devDependencies: { vite: `file:${join(root, "node_modules/vite")}` },
  }),
  ".npmrc": "offline=true\naudit=false\nfund=false\nignore-scripts=true\npackage-lock=false\n",
  "index.html": page("Everything for the boat."),
  "style.css": `body { font: 15px system-ui; margin: 24px; background: #f6f1e7; color: #12304a }
.banner { background: #12304a; color: white; padding: 12px; border-radius: 8px }
ul { padding: 0 }
li { display: flex; justify-content: space-between; padding: 10px 4px; border-bottom: 1px solid #d8cfbc }`,
};
