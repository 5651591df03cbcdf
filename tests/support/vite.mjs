/** A project whose `vite`, like the real one, heeds `--port` and not `PORT`. It installs offline. */
export const VITE_PROJECT = {
  ".gitignore": ".env*\n.npmrc\nnode_modules/\n",
  "package.json": JSON.stringify({
    name: "shop",
    scripts: { dev: "npm run dev:web", "dev:web": "vite", test: 'test "$CI" = 1' },
    devDependencies: { vite: "file:.vite" },
  }),
  "package-lock.json": JSON.stringify({
    lockfileVersion: 3,
    packages: {
      "": { name: "shop", devDependencies: { vite: "file:.vite" } },
      ".vite": { name: "vite", version: "1.0.0", dev: true, bin: { vite: "vite.cjs" } },
      "node_modules/vite": { resolved: ".vite", link: true },
    },
  }),
  ".vite/package.json": '{"name": "vite", "version": "1.0.0", "bin": {"vite": "vite.cjs"}}',
  ".vite/vite.cjs": `#!/usr/bin/env node
    const options = { port: { type: "string", default: "0" }, strictPort: { type: "boolean" } };
    const { port, strictPort } = require("util").parseArgs({ options }).values;
    require("http")
      .createServer((_, response) => response.end(strictPort ? "strict" : "loose"))
      .listen(+port, "127.0.0.1", () => console.log("vite on", port));`,
};
