import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Writes the extension's page, and returns vsce's options for it. A page loads images only from the
 * web, so a build that is of no published commit goes without them.
 * @param {string} extension
 * @returns {string[]}
 */
export function marketplacePage(extension) {
  const { GITHUB_REPOSITORY: repository, GITHUB_SHA: commit } = process.env;
  const page = readFileSync(join(extension, "README.md"), "utf8");
  const isPublished = repository && commit;
  const shown = isPublished
    ? page
    : page.replace(/^!\[.*\n\n/gm, "").replace(/^.*\]\(\.\..*\n/gm, "");
  writeFileSync(join(extension, "out/README.md"), shown);
  const options = ["--readme-path", "out/README.md"];
  if (!isPublished) return [...options, "--no-rewrite-relative-links"];
  const [images, content] = ["raw", "blob"].map(
    (kind) => `https://github.com/${repository}/${kind}/${commit}/extension`,
  );
  return [...options, `--baseImagesUrl=${images}`, `--baseContentUrl=${content}`];
}
