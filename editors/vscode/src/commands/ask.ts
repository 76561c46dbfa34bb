// Questions: search, why, recall and the wiki.

import * as path from "node:path";
import * as vscode from "vscode";
import type { Hit } from "../protocol.generated";
import { Jolli } from "../server";
import { explain, joined, tell, warn } from "../ui";
import { showHit, showMarkdown, showMemory } from "./memory";

export async function search(jolli: Jolli, allRepos: boolean): Promise<void> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { hit?: Hit }>();
  pick.title = allRepos ? "Search the Memory Bank" : "Search this repository's memories";
  pick.placeholder = "Words, or a whole question";
  pick.matchOnDetail = true;
  let latest: vscode.CancellationTokenSource | undefined;
  pick.onDidChangeValue(async (query) => {
    latest?.cancel();
    const { token } = (latest = new vscode.CancellationTokenSource());
    pick.busy = true;
    const items = await found(jolli, query, allRepos, token).catch((error) => [{ label: explain(error) }]);
    if (token.isCancellationRequested) return;
    pick.items = items.map((item) => ({ ...item, alwaysShow: true }));
    pick.busy = false;
  });
  pick.show();
  const hit = await new Promise<Hit | undefined>((resolve) => {
    pick.onDidAccept(() => pick.selectedItems[0]?.hit && resolve(pick.selectedItems[0].hit));
    pick.onDidHide(() => resolve(undefined));
  });
  latest?.cancel();
  pick.dispose();
  if (hit) await showHit(jolli, hit);
}

/** A hover or a lens gives a document and a line. Otherwise it is the editor's selection. */
export async function why(uri?: unknown, at?: number): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const document =
    typeof uri === "string" ? await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)) : editor?.document;
  if (document?.uri.scheme !== "file") return tell("Put the cursor on a line of a file first.");
  const { start, end } = editor?.selection ?? new vscode.Range(0, 0, 0, 0);
  const line = at ?? start.line + 1;
  const endLine = at ?? Math.max(line, end.line + Number(end.character > 0));
  const jolli = new Jolli(path.dirname(document.fileName));
  const params = { file: document.fileName, line, endLine, text: document.isDirty ? document.getText() : null };
  const { reasons, message } = await jolli.call("jolli/why", params);
  const choices = reasons.map(({ topic, commitHash, commitMessage, commitDate }) => ({
    label: topic.title,
    description: joined(commitDate.slice(0, 10), commitMessage),
    commitHash,
  }));
  if (!choices.length) return tell(message);
  const chosen = choices.length > 1 ? await vscode.window.showQuickPick(choices) : choices[0];
  if (chosen) await showMemory(jolli, chosen.commitHash, "", vscode.ViewColumn.Beside);
}

export async function recall(jolli: Jolli, branch = ""): Promise<void> {
  const { markdown, isCatalog } = await jolli.work("Recalling", "jolli/recallText", { branch });
  if (isCatalog) return showMarkdown("Recall", markdown);
  await vscode.env.clipboard.writeText(markdown);
  tell("Copied. Paste it into your agent's conversation.", { Show: () => showMarkdown("Recall", markdown) });
}

export async function recallAnother(jolli: Jolli): Promise<void> {
  const { branches } = await jolli.call("jolli/branches", {});
  if (!branches.length) return tell("No branch has memories yet.");
  const chosen = await vscode.window.showQuickPick(
    branches.map((one) => ({ label: one.branch, description: one.state, detail: one.commitMessages.at(-1) })),
    { title: "Recall a branch" },
  );
  if (chosen) await recall(jolli, chosen.label);
}

export async function buildWiki(jolli: Jolli): Promise<void> {
  const { message, notice } = await jolli.work("Building the wiki", "jolli/compile", {});
  tell(message);
  warn(notice);
}

async function found(jolli: Jolli, query: string, allRepos: boolean, token: vscode.CancellationToken) {
  if (!query.trim()) return [];
  const { hits } = await jolli.call("jolli/search", { query, allRepos }, token);
  const items = hits.map((hit) => ({
    label: `$(${hit.type === "topic" ? "book" : "git-commit"}) ${hit.title}`,
    description: joined(hit.repo, hit.branch, hit.commitDate.slice(0, 10)),
    detail: hit.snippet,
    hit,
  }));
  return items.length ? items : [{ label: "Nothing matches." }];
}
