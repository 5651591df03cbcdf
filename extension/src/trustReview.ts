import * as vscode from "vscode";
import { fitsDialog, setContext, withoutLinks } from "./messages";
import type { Place, Review, StartPoint } from "./protocol.generated";
import type { Reports } from "./reports";
import { offerFolderTrust } from "./restrictedMode";
import type { Sidecar } from "./sidecar";

interface Question {
  start?: StartPoint;
  /** The button that trusts. */
  accept: string;
  /** A button for going on without trust. */
  decline?: string;
}

/** Shows what a repository asks to run, and asks whether to trust it. */
export class TrustReview {
  /** The one that is open in an editor, and what its tab's own buttons do. */
  private open?: { question: string; answer: (isAccepted: boolean) => void };

  constructor(
    private readonly sidecar: Sidecar,
    private readonly reports: Reports,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      vscode.commands.registerCommand("workbay.approveReview", () => this.open?.answer(true)),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.followTab()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.followTab()),
    );
  }

  /** For a step that trust would change. Returns false if the user backed out of the step. */
  async offer(place: Place, question: Question): Promise<boolean> {
    const review = await this.sidecar.call("trust/review", { place, start: question.start });
    const isNeeded = review.pending && (review.text !== "" || question.start?.pr !== undefined);
    return !isNeeded || this.ask(place, review, question);
  }

  async ask(place: Place, review: Review, { start, accept, decline }: Question): Promise<boolean> {
    // A yes may start setup.
    if (!vscode.workspace.isTrusted) {
      await this.openInEditor(review);
      offerFolderTrust("To approve this, trust the folder, or use a window that is trusted.");
      return false;
    }
    // In a repository that is trusted, what is left is to approve.
    if (review.trusted) accept = accept.replace("Trust", "Approve");
    const answer = await this.show(review, decline ? [accept, decline] : [accept]);
    if (answer === accept) {
      await this.sidecar.call("trust/grant", { place, start, digest: review.digest });
    }
    return answer !== undefined;
  }

  private async show(review: Review, buttons: string[]): Promise<string | undefined> {
    const { question, differences } = review;
    const detail = whole(review, review.text);
    if (fitsDialog(detail) && differences.length === 0)
      return vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);

    await this.openInEditor(review);
    const lead = differences.length > 0 ? "The changes are" : "What it asks to run is";
    const warnings = new Set(review.held.flatMap(({ warning }) => warning ?? []));
    const message = withoutLinks([question, `${lead} open in the editor.`, ...warnings].join(" "));
    const answer = await new Promise<string | undefined>((resolve) => {
      // The notification hides itself while a long script is being read.
      this.open = { question, answer: (yes) => resolve(yes ? buttons[0] : undefined) };
      this.followTab();
      void vscode.window.showWarningMessage(message, ...buttons).then((it) => it && resolve(it));
    });
    this.open = undefined;
    void vscode.commands.executeCommand("notifications.hideToasts");
    await vscode.window.tabGroups.close(tabsOf(question));
    return answer;
  }

  /** One at a time, so that its button can mean no other. */
  private async openInEditor(review: Review): Promise<void> {
    const { question, differences, rest } = review;
    this.open?.answer(false);
    await vscode.window.tabGroups.close(tabsOf(question));
    const others = rest ? [{ name: question, before: "", after: whole(review, rest) }] : [];
    if (differences.length > 0) await this.reports.compare(question, [...others, ...differences]);
    else await this.reports.show(question, whole(review, rest), "workbay-review");
  }

  private followTab(): void {
    const tabs = this.open ? tabsOf(this.open.question) : [];
    if (tabs.length === 0) this.open?.answer(false);
    setContext({ reviewing: tabs.some((tab) => tab.isActive && tab.group.isActive) });
  }
}

function whole({ introduction, conclusion }: Review, items: string): string {
  return `${introduction}\n\n${items}\n${conclusion}`.trimEnd();
}

/** By label, as VS Code at times makes its objects for all tabs anew. */
function tabsOf(question: string): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) =>
    tabs.filter(({ label }) => label.includes(question)),
  );
}
