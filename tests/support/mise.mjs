import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { mise } from "../../scripts/lib/programs.mjs";
import { write } from "./sandbox.mjs";

/** Far ahead of any real one, so that the machine's own Node never fits. */
const NODE_VERSIONS = ["91.2.0", "90.3.1", "90.1.0"];

function nodeRelease(box, version) {
  const name = `node-v${version}-${process.platform}-${process.arch}`;
  const folder = join(box.dir, "releases");
  write(join(folder, name), {
    "bin/node": `#!/bin/sh\necho v${version}`,
    "bin/npm": "#!/bin/sh\necho 10.0.0",
    "lib/node_modules/npm/bin/npm-cli.js": "",
  });
  box.shell(folder, `tar czf ${name}.tar.gz ${name}`);
  const tarball = fs.readFileSync(join(folder, `${name}.tar.gz`));
  const sum = createHash("sha256").update(tarball).digest("hex");
  return [
    [`/v${version}/${name}.tar.gz`, tarball],
    [`/v${version}/SHASUMS256.txt`, `${sum}  ${name}.tar.gz\n`],
  ];
}

/**
 * Gives the sandbox the real mise, with a mirror of Node on loopback that is also its proxy for
 * everything else, and refuses that. Call it before the sidecar starts.
 */
export async function withMise(box) {
  const index = NODE_VERSIONS.map((version) => ({
    version: `v${version}`,
    date: "2020-01-01",
    files: [`${process.platform}-${process.arch}`],
  }));
  const files = new Map(NODE_VERSIONS.flatMap((version) => nodeRelease(box, version)));
  files.set("/index.json", JSON.stringify(index));
  const mirror = { downloads: [], holds: false };
  const server = createServer(({ url }, response) => {
    if (url.endsWith(".tar.gz")) mirror.downloads.push(url.split("/")[1]);
    if (url.endsWith(".tar.gz") && mirror.holds) return;
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.cleanups.push(() => server.close().closeAllConnections());

  const url = `http://127.0.0.1:${server.address().port}/`;
  const calls = join(box.dir, "mise-calls");
  write(box.dir, {
    "bin/mise": `#!/bin/sh\necho "$1" >> ${calls}\nexec ${mise} "$@"`,
    "mise-calls": "",
  });
  Object.assign(box.env, {
    PATH: `${join(box.dir, "bin")}:${box.env.PATH}`,
    MISE_NODE_MIRROR_URL: url,
    MISE_NODE_GPG_VERIFY: "false",
    MISE_USE_VERSIONS_HOST: "0",
    MISE_HTTP_RETRIES: "0",
    HTTPS_PROXY: url,
    HTTP_PROXY: url,
    NO_PROXY: "127.0.0.1",
  });
  return Object.assign(mirror, { calls: () => fs.readFileSync(calls, "utf8") });
}

/** A plugin by which mise installs `programs` as `tool`. Each prints its name and version. */
export function stubPlugin(box, tool, versions, programs = [tool]) {
  const install = (name) =>
    `printf '#!/bin/sh\\necho ${name} %s\\n' "$ASDF_INSTALL_VERSION" > ${name}; chmod +x ${name}`;
  write(join(box.env.HOME, ".local/share/mise/plugins", tool, "bin"), {
    "list-all": `#!/bin/sh\necho ${versions}`,
    install: `#!/bin/sh\nmkdir -p "$ASDF_INSTALL_PATH/bin"; cd "$ASDF_INSTALL_PATH/bin"\n${programs.map(install).join("\n")}`,
  });
}
