import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, Sandbox, until, write } from "../support/sandbox.mjs";

test("other people's branches in the editor", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box, { [OWN]: "scripts.setup = './setup.sh'", "setup.sh": "#!/bin/sh\n" });
  push("theirs", { "setup.sh": "#!/bin/sh\ntouch $SANDBOX/ran\n" });
  push("refs/pull/7/head", { "a.txt": "from a fork" });
  write(box.root, { ".env": "SECRET=1" });
  await box.json("trust", "--yes");
  const window = await openEditor(box, { "workbay.openNewWorkspace": "never" });
  await window.showSidebar();
  await window.welcome("New Workspace…").waitFor();
  const newOn = async (branch) => {
    await window.command("Workbay: New Workspace on Existing Branch");
    await window.answer("The branch to work on", branch);
  };

  await t.test("a changed script is shown as a difference, and waits for approval", async () => {
    await newOn("theirs");
    const added = window.page.locator(".monaco-diff-editor .modified .view-line", {
      hasText: "touch",
    });
    const answer = (name) =>
      window.notification("Approve this in theirs?").getByRole("button", { name });
    await added.waitFor();
    await answer("Leave It Held").click();
    await added.waitFor({ state: "detached" });
    await window.press("Review 1 change from a remote", null, added);
    assert.ok(!exists(box.dir, "ran"));
    await answer("Approve and Run Setup").click();
    await until(() => exists(box.dir, "ran"));
  });

  await t.test("a branch that has a workspace offers it", async () => {
    await newOn("theirs");
    await window.notification().getByRole("button", { name: "Open That Workspace" }).waitFor();
    await window.command("Notifications: Clear All Notifications");
  });

  await t.test("a fork's pull request gets its files only once it is approved", async () => {
    await window.command("Workbay: New Workspace from Pull Request");
    await window.answer("The number of the pull request", "#7");
    await window.dialog(/Files that the fork changes.*a\.txt/s).waitFor();
    await window.screenshot("fork");
    const { path } = await box.status("pr-7");
    assert.ok(!exists(path, ".env"));
    await window.dialog().getByRole("button", { name: "Approve" }).click();
    await until(() => exists(path, ".env"));
  });

  await t.test("rows show changes; what is merged is archived, and shows its size", async () => {
    await window.row(/pr-7.*1 file ↑1/).waitFor();
    box.git(push.theirs, "push", "-q", "origin", "origin/theirs:main");
    await window.command("Workbay: Archive Merged Workspaces");
    await window.told("Archived theirs.").waitFor();
    await window.press("Archived", null, window.row(/theirs.*\d kB/));
    await window.screenshot("changes");
  });

  await t.test(
    "several changes share a tab, long lines wrap, and closing it approves nothing",
    async () => {
      push("both", {
        [OWN]: "scripts.setup = './setup.sh --fast'",
        "setup.sh": `#!/bin/sh\ntrue${" ".repeat(300)}; echo hidden\n`,
      });
      await newOn("both");
      const line = (hasText) =>
        window.page.locator(".multiDiffEditor .modified .view-line", { hasText });
      await line("--fast").waitFor();
      await line(/^\s*;.echo.hidden/).waitFor();
      await window.page
        .locator(".editor-actions")
        .getByRole("button", { name: "Approve" })
        .waitFor();
      await window.screenshot("held-differences");
      await window.command("View: Close All Editors");
      await window.row("Review 2 changes").waitFor();
      assert.equal((await box.status("both")).setup.status, "held");
    },
  );
});
