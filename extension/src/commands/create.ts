import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { promptForWorkspace } from "../newWorkspacePrompt";
import type { Methods, Place, StartPoint, Workspace } from "../protocol.generated";
import { isLive } from "../runs";
import { placeOf, type Sidecar } from "../sidecar";
import { type Commands, type Parts, repositoryFor, type Target } from "../target";
import { pickHost } from "./hosts";
import { openFolder } from "./navigation";
import { offerSuggestions } from "./suggestions";

interface Wish {
  start: StartPoint;
  title?: string | null;
  host?: string;
}

export function createCommands({ sidecar, review, terminals, notices }: Parts): Commands {
  const creating =
    (ask: (place: Place) => Promise<Wish | undefined>) =>
    async (target?: Target): Promise<void> => {
      const place = await repositoryFor(sidecar, target);
      const wish = place && (await ask(place));
      if (!wish || !(await offerSuggestions(sidecar, place))) return;
      const { start, title, host } = wish;
      const question = { start, accept: "Trust and Create", decline: "Create Without Trusting" };
      if (!(await review.offer(place, question))) return;
      await present(await create(sidecar, { place, start, host, title: title ?? undefined }));
    };

  async function present(workspace: Workspace): Promise<void> {
    const place = placeOf(workspace);
    const where = vscode.workspace.getConfiguration("workbay").get<string>("openNewWorkspace");
    const opens = where !== "never" && !workspace.host;
    // Its own window offers the review, but a fork's opens restricted.
    if (workspace.held && (workspace.fork || !opens))
      await review.offer(place, { accept: "Trust", decline: "Leave It Held" });
    if (opens) return openFolder(workspace, where !== "thisWindow");
    const now = await sidecar.call("workspace/get", { place, changes: false });
    notices.follow(now);
    if (isLive(now.setup)) terminals.show(now, "setup");
  }

  function prompt(place: Place, title: string): Promise<Wish | undefined> {
    // Fetches while the user types. Whatever goes wrong with that, the create reports.
    sidecar.call("standby/prepare", { place, start: {} }).catch(() => undefined);
    return promptForWorkspace(sidecar, place, title);
  }

  return {
    newWorkspace: creating((place) => prompt(place, "New Workspace")),

    newWorkspaceOnHost: creating(async (place) => {
      const host = await pickHost(sidecar);
      const wish = host && (await prompt(place, `New Workspace on ${host.name}`));
      return wish && { ...wish, host: host.name };
    }),

    newWorkspaceFrom: creating(async () => {
      const from = await askFor("The branch, tag or commit to start from");
      if (!from) return undefined;
      const title = await askFor("What will you work on? Leave it empty for a generated name.");
      return title === undefined ? undefined : { start: { from }, title };
    }),

    newWorkspaceOnBranch: creating(async () => {
      const branch = await askFor("The branch to work on, local or on origin");
      return branch ? { start: { branch } } : undefined;
    }),

    newWorkspaceFromPullRequest: creating(async () => {
      const number = await askFor("The number of the pull request or merge request", (text) =>
        /^\s*[#!]?\d{1,9}\s*$/.test(text) ? undefined : "Such as 123",
      );
      return number ? { start: { pr: Number(number.replace(/\D/g, "")) } } : undefined;
    }),
  };
}

async function askFor(
  prompt: string,
  validateInput?: (text: string) => string | undefined,
): Promise<string | undefined> {
  const options = { title: "New Workspace", prompt, validateInput, ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options))?.trim();
}

function create(
  sidecar: Sidecar,
  wish: Methods["workspace/create"]["params"],
): Thenable<Workspace> {
  const [location, ticket] = [vscode.ProgressLocation.Notification, randomUUID()];
  const options = { location, title: "Creating the workspace", cancellable: !wish.host };
  return vscode.window.withProgress(options, (progress, token) => {
    const listeners = vscode.Disposable.from(
      token.onCancellationRequested(() => sidecar.call("workspace/cancel", { ticket })),
      sidecar.onDidChange(() => {
        const message = sidecar.workspaces.find((it) => it.activity === "creating")?.progress;
        if (message) progress.report({ message });
      }),
    );
    return sidecar
      .call("workspace/create", { ...wish, prepared: true, ticket })
      .finally(() => void listeners.dispose());
  });
}
