// Commit, squash and pull request: each is a preview to review, and then the deed.

import { env, workspace } from "vscode";
import { Panel } from "../panel";
import type { Review, Reviewed } from "../screens";
import type { Jolli } from "../server";
import { browse, confirm, tell, warn } from "../ui";
import { checkedFiles } from "../views/working";

export async function commit(jolli: Jolli, amend: boolean): Promise<void> {
  const files = await checkedFiles(jolli);
  const plan = await jolli.work("Writing a commit message", "jolli/commitMessage", { files, amend });
  const heading = amend ? "Amend" : "Commit";
  const form = {
    heading,
    facts: [],
    warnings: [...plan.warnings, ...unsaved(jolli)],
    list: plan.files,
    body: plan.message,
    buttons: [heading],
  };
  await review(jolli, form, async ({ body: message }) => {
    let result = await jolli.work("Committing", "jolli/commit", { files, amend, message });
    if (!result.done) {
      if (!(await confirm(`Amend “${result.subject}”?`, result.warnings, heading))) return false;
      result = await jolli.work("Committing", "jolli/commit", { files, amend, message, yes: true });
    }
    if (result.undo) offerUndo(`Amended as ${result.commitHash.slice(0, 8)}.`, result.undo);
    else warn(...result.warnings);
    return true;
  });
}

export async function squash(jolli: Jolli, commits: string[]): Promise<void> {
  const plan = await jolli.work("Preparing the squash", "jolli/squash", { commits });
  const form = {
    heading: "Squash",
    facts: [plan.branch],
    warnings: plan.warnings,
    list: plan.commits.map((one) => `${one.commitHash.slice(0, 8)} ${one.subject}`),
    body: plan.message,
    question: plan.question,
    buttons: ["Squash", "Squash and Push"],
  };
  await review(jolli, form, async ({ body: message, button }) => {
    const params = { commits, message, head: plan.head, push: button === 1 };
    if (params.push) {
      const { question, warnings } = await jolli.work("Checking the remote", "jolli/squash", params);
      if (!(await confirm(question, warnings, "Squash and Push"))) return false;
    }
    const result = await jolli.work("Squashing", "jolli/squash", { ...params, yes: true });
    const pushed = result.pushed ? `, and pushed to ${result.pushTo}` : "";
    offerUndo(`Squashed into ${result.commitHash.slice(0, 8)}${pushed}.`, result.undo);
    warn(result.pushError);
    return true;
  });
}

export async function pullRequest(jolli: Jolli): Promise<void> {
  const plan = await jolli.work("Preparing the pull request", "jolli/createPR", {});
  const isNew = plan.action === "create";
  const form = {
    ...plan,
    heading: "Pull request",
    facts: [plan.repository, `${plan.branch} → ${plan.baseBranch}`],
    list: [],
    isTitleFixed: !isNew,
    buttons: isNew ? ["Create", "Create as Draft"] : ["Update"],
  };
  await review(jolli, form, async ({ title, body, button }) => {
    const { url } = await jolli.work("Publishing", "jolli/createPR", { title, body, draft: button === 1, yes: true });
    tell(url, { Open: () => browse(url) });
    return true;
  });
}

/** If `act` fails or declines, the form stays, with what the person typed. */
function review(jolli: Jolli, form: Review, act: (reviewed: Reviewed) => Promise<boolean>): Promise<void> {
  return Panel.show(`${jolli.cwd}:${form.heading}`, {
    load: async () => [form.heading, { kind: "review", review: form }],
    handlers: {
      submit: async (reviewed: Reviewed, panel) => (await act(reviewed)) && panel.close(),
      cancel: (_, panel) => panel.close(),
    },
  });
}

function unsaved(jolli: Jolli): string[] {
  const names = workspace.textDocuments
    .filter(({ isDirty, uri }) => isDirty && workspace.getWorkspaceFolder(uri)?.uri.fsPath === jolli.cwd)
    .map(({ uri }) => workspace.asRelativePath(uri, false));
  return names.length ? [`Not saved: ${names.join(", ")}. A commit takes only what is on disk or staged.`] : [];
}

function offerUndo(text: string, command: string): void {
  tell(text, { "Copy Undo Command": () => env.clipboard.writeText(command) });
}
