// Reading a memory, and what can be done with it.

import * as vscode from "vscode";
import { Panel } from "../panel";
import type { EditParams, Hit, PageRow } from "../protocol.generated";
import type { Screen } from "../screens";
import type { Jolli } from "../server";
import { browse, confirm, tell, warn } from "../ui";
import { share } from "./sharing";

const SCHEME = "jolli";
const sides = new Map<string, string>();

export function showMemory(jolli: Jolli, commit: string, repo = "", column?: vscode.ViewColumn): Promise<void> {
  async function load(): Promise<[string, Screen]> {
    const page = await jolli.call("jolli/memoryPage", { commit, repo });
    const push = page.actions.includes("share") ? await jolli.call("jolli/pushState", { commit }) : undefined;
    return [page.title, { kind: "memory", page, push }];
  }
  const handlers = {
    edit(_: unknown, panel: Panel) {
      panel.keep();
      return jolli.call("jolli/edit", { commit });
    },
    async save(change: Omit<EditParams, "commit">, panel: Panel) {
      warn(...(await jolli.call("jolli/edit", { ...change, commit })).warnings);
      await panel.reload();
    },
    regenerate: (_: unknown, panel: Panel) => regenerate(jolli, commit).then(() => panel.reload()),
    share: (_: unknown, panel: Panel) => share(jolli, commit).then(() => panel.reload()),
    export: () => exportMemories(jolli, commit),
    forget: async (_: unknown, panel: Panel) => (await forget(jolli, commit)) && panel.close(),
    open(row: PageRow) {
      if (row.commit) return showMemory(jolli, row.commit, repo);
      return row.file ? showDiff(jolli, commit, row.file) : browse(row.url);
    },
  };
  return Panel.show(commit, { load, handlers, isLive: true, isPreview: true }, column);
}

export function showMarkdown(title: string, markdown: string): Promise<void> {
  return Panel.show(`text:${title}`, { load: async () => [title, { kind: "markdown", markdown }], isPreview: true });
}

export async function showHit(jolli: Jolli, { type, repo, id, hash, slug, title }: Hit): Promise<void> {
  if (type === "commit") return showMemory(jolli, hash, repo);
  const page = await (repo ? jolli.call("jolli/bankItem", { repo, id }) : jolli.call("jolli/wikiPage", { slug }));
  return showMarkdown(title, page.markdown);
}

export async function regenerate(jolli: Jolli, commit: string): Promise<void> {
  await jolli.work("Writing the memory again", "jolli/regenerate", { commit });
}

export async function exportMemories(jolli: Jolli, commit?: string): Promise<void> {
  const { message, folder } = await jolli.work("Exporting", "jolli/export", { commit });
  tell(message, { "Copy Path": () => vscode.env.clipboard.writeText(folder) });
}

export async function forget(jolli: Jolli, commit: string): Promise<boolean> {
  const plan = await jolli.call("jolli/forget", { commit });
  const affected = plan.memories.map((one) => `${one.commitHash.slice(0, 8)} ${one.subject}`);
  if (!(await confirm(plan.question, [...affected, ...plan.remains], "Forget"))) return false;
  tell((await jolli.work("Forgetting", "jolli/forget", { commit: plan.commitHash, yes: true })).message);
  return true;
}

export async function backfill(jolli: Jolli, hashes: string[]): Promise<void> {
  const plan = await jolli.call("jolli/backfill", { hashes, dryRun: true });
  if (!plan.commits.length) return tell(plan.message);
  if (
    await confirm(
      plan.message,
      plan.commits.map((one) => one.subject),
      "Write Memories",
    )
  ) {
    tell((await jolli.work("Writing memories", "jolli/backfill", { hashes })).message);
  }
}

export function serveDiffs(): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => sides.get(uri.toString()),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => sides.delete(uri.toString())),
  ];
}

async function showDiff(jolli: Jolli, commit: string, file: string): Promise<void> {
  const found = await jolli.call("jolli/fileDiff", { commit, file });
  const uris = (["before", "after"] as const).map((side) => {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${commit}/${side}/${file}` });
    sides.set(uri.toString(), found[side]);
    return uri;
  });
  await vscode.commands.executeCommand("vscode.diff", ...uris, found.title);
}
