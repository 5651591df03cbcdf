import * as vscode from "vscode";
import { withoutLinks } from "./messages";
import type { Place, Review, StartPoint } from "./protocol.generated";
import type { Reports } from "./reports";
import type { Sidecar } from "./sidecar";

const MAX_DIALOG_LINES = 24;
const MAX_DIALOG_CHARACTERS = 1500;

interface Question {
  start?: StartPoint;
  /** The button that trusts. */
  accept: string;
  /** A button for going on without trust. */
  decline?: string;
}

/** Shows what a repository asks to run, and asks whether to trust it. */
export class TrustReview {
  constructor(
    private readonly sidecar: Sidecar,
    private readonly reports: Reports,
  ) {}

  /** For a step that trust would change. Returns false if the user backed out of the step. */
  async offer(place: Place, question: Question): Promise<boolean> {
    const review = await this.sidecar.call("trust/review", { place, start: question.start });
    const isNeeded = review.pending && (review.text !== "" || question.start?.pr !== undefined);
    return !isNeeded || this.ask(place, review, question);
  }

  async ask(place: Place, review: Review, { start, accept, decline }: Question): Promise<boolean> {
    // In a repository that is trusted, what is left is to approve.
    if (review.trusted) accept = accept.replace("Trust", "Approve");
    const answer = await this.show(review, decline ? [accept, decline] : [accept]);
    if (answer === accept) {
      await this.sidecar.call("trust/grant", { place, start, digest: review.digest });
    }
    return answer !== undefined;
  }

  private async show(review: Review, buttons: string[]): Promise<string | undefined> {
    const title = review.question;
    const cover = review.trusted
      ? ""
      : "\nTrust also covers the default branch's later changes, and your own.";
    const text = `${review.introduction}\n\n${review.text}${cover}`;
    if (text.length <= MAX_DIALOG_CHARACTERS && text.split("\n").length <= MAX_DIALOG_LINES) {
      return vscode.window.showWarningMessage(title, { modal: true, detail: text }, ...buttons);
    }
    // A dialog would cut a long script short, and block scrolling through it.
    await this.reports.show(title, text);
    const message = `${title} What it asks to run is open in the editor.`;
    return vscode.window
      .showWarningMessage(withoutLinks(message), ...buttons, "Cancel")
      .then((answer) => (answer === "Cancel" ? undefined : answer));
  }
}
