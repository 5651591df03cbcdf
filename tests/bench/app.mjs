// From create to set up, for an app with real dependencies.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { program } from "../../scripts/lib/build.mjs";
import { worktrunk } from "../../scripts/lib/peers.mjs";
import { OWN, write } from "../support/sandbox.mjs";
import { tended } from "../support/standby.mjs";
import { inSandbox, inTurns, median, report, settle, time } from "./measure.mjs";
import { sourceTree } from "./trees.mjs";
import { createWithWorktrunk } from "./workspaces.mjs";

const PACKAGES = `next@15 react@19 react-dom@19 @mui/material@6 @mui/icons-material@6 typescript@5 eslint@9 jest@29
  webpack@5 aws-sdk@2 googleapis@144 firebase@11 three@0.170 date-fns@4 monaco-editor@0.52`;
const QUIETLY = "--ignore-scripts --no-audit --no-fund --legacy-peer-deps --loglevel=error";
const SETUP = `npm ci --prefer-offline ${QUIETLY}`;

const npmConfig = (key) => execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();

export const app = () =>
  inSandbox(async (box) => {
    const keys = ["registry", "cache", "cafile"].map((key) => `${key}=${npmConfig(key)}\n`);
    write(box.env.HOME, { ".npmrc": keys.join("") });
    const root = box.repository({
      ...sourceTree(1_300),
      "package.json": `{"name": "shop"}`,
      [OWN]: `scripts.setup = "${SETUP}"`,
    });
    box.shell(root, `npm install ${QUIETLY} ${PACKAGES.split(/\s+/).join(" ")}`);
    box.commit(root, {});
    await box.json("trust", "--yes");
    const size = (parseInt(box.shell(root, "du -sk node_modules")) * 1024) / 1e9;
    const check = (path) =>
      assert.equal(box.shell(path, `node -p 'require("react").version[0]'`), "1\n");

    const peer = async (name, ...then) => {
      await tended(box);
      settle();
      const path = join(box.dir, `app.${name}`);
      const elapsed = createWithWorktrunk(box, name) + time({ ...box, root: path }, ...then);
      check(path);
      box.git(root, "worktree", "remove", "--force", path);
      return elapsed;
    };
    const ours = async (name, before) => {
      await tended(box, "prebuilt");
      before?.();
      settle();
      const elapsed = time(box, program, "new", name, "--wait");
      check((await box.status(name)).path);
      await box.json("archive", name);
      await box.json("delete", name, "--yes");
      return elapsed;
    };
    const times = await inTurns(3, {
      ours: (round) => ours(`ours-${round}`),
      installing: (round) => peer(`install-${round}`, "bash", "-c", SETUP),
      copying: (round) => peer(`copy-${round}`, worktrunk, "step", "copy-ignored"),
    });
    const job = `Create to set up, ${size.toFixed(1)} GB of dependencies, prebuilt`;
    const target = (side, other) => (median(side) <= median(other) ? 20 : undefined);
    const { installing, copying } = times;
    report(job, times.ours, "worktrunk and `npm ci`", installing, target(installing, copying));
    report(
      "…",
      times.ours,
      "worktrunk copying `node_modules`",
      copying,
      target(copying, installing),
    );
  });
