// The repositories that workspaces are made of.
import { realTree } from "../../scripts/lib/peers.mjs";
import { write } from "../support/sandbox.mjs";

const source = (index, lines = 20 + ((index * 7919) % 200)) =>
  Array.from({ length: lines }, (_, line) => `export const v${line} = ${index * line};\n`).join("");

const generated = (count, file) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => file(i)));

export const sourceTree = (count) =>
  generated(count, (i) => [`src/${i % 37}/${Math.floor(i / 740)}/file-${i}.js`, source(i)]);

const deepTree = () =>
  generated(5_000, (i) => [`${[...i.toString(3).padStart(8, "0")].join("/")}/file.js`, source(i)]);

const heavyTree = () => generated(60, (i) => [`data/${i}.js`, source(i, 100_000)]);

const writing = (files) => (box) => write(box.root, files());

/** The targets are for a create with a spare, one without, a list and an archive. */
export const TREES = {
  small: {
    name: "1,300 files",
    fill: writing(() => sourceTree(1_300)),
    rounds: 19,
    targets: { spare: 10, cold: 1, list: 10, archive: 2 },
  },
  tenfold: {
    name: "13,000 files",
    fill: writing(() => sourceTree(13_000)),
    rounds: 5,
    targets: { cold: 1, list: 2, spare: 10, archive: 2 },
  },
  deep: {
    name: "5,000 files, 8 folders deep",
    fill: writing(deepTree),
    rounds: 5,
    targets: { spare: 10, cold: 1, archive: 2 },
  },
  heavy: {
    name: "60 files of 3 MB",
    fill: writing(heavyTree),
    rounds: 5,
    targets: { spare: 10, cold: 1, archive: 2 },
  },
  real: {
    name: "Linux's sources",
    fill: (box) => box.shell(box.root, `tar -xf '${realTree()}' --strip-components=1`),
    rounds: 3,
    targets: { spare: 100, cold: 1.4, archive: 2 },
  },
};
