import { program } from "./build.mjs";
import { outputOf } from "./shell.mjs";

const GLOBAL_OPTION = /^ +(-C <DIR>|-w, --workspace|--json|-h, --help).*\n/gm;

/**
 * The help of a command and of each one under it, by the words that name it.
 * @param {string[]} words
 * @returns {[string[], string][]}
 */
export function allHelp(words = []) {
  const help = outputOf(program, [...words, "-h"]);
  const listing = /^Commands:\n(.*?)\n\n/ms.exec(help)?.[1] ?? "";
  const names = [...listing.matchAll(/^ {2}(\S+)/gm)].flatMap(([, name]) =>
    name && name !== "help" ? [name] : [],
  );
  return [[words, help], ...names.flatMap((name) => allHelp([...words, name]))];
}

export function commandReference() {
  const sections = allHelp().map(([words, help]) => {
    const own =
      words.length > 0 ? help.replace(GLOBAL_OPTION, "").replace(/\nOptions:\n(?! )/, "") : help;
    return `## ${["workbay", ...words].join(" ")}\n\n\`\`\`text\n${own.replace(/ +$/gm, "").trim()}\n\`\`\`\n`;
  });
  const lead =
    "# Commands\n\nGenerated from `workbay --help` by `npm run generate`. [The command line](cli.md) has exit codes and JSON.\n";
  return [lead, ...sections].join("\n");
}
