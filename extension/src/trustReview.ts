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
  /** The reviews that are open in an editor, each with what its tab's own buttons do. */
  private readonly open = new Map<vscode.Tab, (isAccepted: boolean) => void>();

  constructor(
    private readonly sidecar: Sidecar,
    private readonly reports: Reports,
    subscriptions: vscode.Disposable[],
  ) {
    const answer = (tab: vscode.Tab | undefined, isAccepted: boolean): void =>
      tab && this.open.get(tab)?.(isAccepted);
    subscriptions.push(
      vscode.commands.registerCommand("workbay.approveReview", () => answer(activeTab(), true)),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.showButton()),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const tab of closed) answer(tab, false);
        this.showButton();
      }),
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

    const tab = await this.openInEditor(review);
    const lead = differences.length > 0 ? "The changes are" : "What it asks to run is";
    const warnings = new Set(review.held.flatMap(({ warning }) => warning ?? []));
    const message = withoutLinks([question, `${lead} open in the editor.`, ...warnings].join(" "));
    const answer = await new Promise<string | undefined>((resolve) => {
      // The notification hides itself while a long script is being read.
      if (tab) this.open.set(tab, (isAccepted) => resolve(isAccepted ? buttons[0] : undefined));
      this.showButton();
      void vscode.window.showWarningMessage(message, ...buttons).then((button) => {
        if (button || !tab) resolve(button);
      });
    });
    if (tab && this.open.delete(tab))
      vscode.window.tabGroups.close(tab).then(undefined, () => false);
    return answer;
  }

  /** Returns its tab. */
  private async openInEditor(review: Review): Promise<vscode.Tab | undefined> {
    const { question, differences, rest } = review;
    const known = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
    const others = rest ? [{ name: question, before: "", after: whole(review, rest) }] : [];
    if (differences.length > 0) await this.reports.compare(question, [...others, ...differences]);
    else await this.reports.show(question, whole(review, rest), "workbay-review");
    const tab = activeTab();
    return tab && !known.includes(tab) && tab.label.includes(question) ? tab : undefined;
  }

  private showButton(): void {
    setContext({ reviewing: [...this.open.keys()].some((tab) => tab === activeTab()) });
  }
}

function whole({ introduction, conclusion }: Review, items: string): string {
  return `${introduction}\n\n${items}\n${conclusion}`.trimEnd();
}

function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}
