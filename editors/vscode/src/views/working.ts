// What the next commit, and its memory, will hold.

import * as path from "node:path";
import * as vscode from "vscode";
import { showMarkdown } from "../commands/memory";
import { project } from "../project";
import type { Change, Pending, PendingConversation, PendingItem } from "../protocol.generated";
import type { Jolli } from "../server";
import { browse, joined } from "../ui";
import type { Content, Row, Tree } from "./tree";

const MOST_FILES = 1000;
const ICONS = { plans: "checklist", notes: "note", references: "link" } as const;

/** Each folder's boxes that the person has changed. The rest follow the server: what is staged, or else everything. */
const ticked = new Map<string | undefined, Map<string, boolean>>();

export async function working(jolli: Jolli): Promise<Content> {
  if (project.state !== "enabled" || !project.status) return { rows: [] };
  const root = project.status.root;
  const { pending, files } = await read(jolli);
  const context = (["plans", "notes", "references"] as const).flatMap((kind) =>
    pending[kind].map((one) => item(jolli, one, kind)),
  );
  const rows = [
    group(
      "Conversations",
      pending.conversations.map((one) => conversation(jolli, one)),
    ),
    group("Plans, notes and references", context),
    {
      ...group(
        "Files",
        files.slice(0, MOST_FILES).map((one) => file(jolli, root, one)),
      ),
      description: `${files.length}`,
    },
    {
      ...group(
        "Other recent conversations",
        pending.candidates.map((one) => conversation(jolli, one)),
      ),
      unfolded: false,
    },
  ].filter((one) => one.children.length);
  return { rows, message: pending.problems.join("\n"), description: project.name };
}

/** The paths to commit, or null for exactly what is staged, parts of files included. */
export async function checkedFiles(jolli: Jolli): Promise<string[] | null> {
  const { pending, files } = await read(jolli);
  if (pending.changes === "staged" && files.every((one) => one.checked === one.staged)) return null;
  return files.filter((one) => one.checked).map((one) => one.path);
}

/** The server hears of git's changes, but not of the work tree's. */
export function watchFiles(tree: Tree): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher("**");
  let timer: NodeJS.Timeout | undefined;
  const soon = (uri: vscode.Uri) => {
    if (uri.path.includes("/.git/")) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      tree.refresh();
    }, 1000);
  };
  for (const on of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) on(soon);
  return watcher;
}

async function read(jolli: Jolli): Promise<{ pending: Pending; files: (Change & { checked: boolean })[] }> {
  const [pending, { files }] = await Promise.all([jolli.call("jolli/pending", {}), jolli.call("jolli/changes", {})]);
  const [ticks, paths] = [ticked.get(jolli.cwd), new Set(files.map((one) => one.path))];
  ticks?.forEach((_, name) => paths.has(name) || ticks.delete(name));
  const checked = (one: Change) => ticks?.get(one.path) ?? (one.staged || pending.changes !== "staged");
  return { pending, files: files.map((one) => ({ ...one, checked: checked(one) })) };
}

function group(label: string, children: Row[]) {
  return { id: label, label, description: `${children.length}`, children, unfolded: true };
}

function box(jolli: Jolli, { id, title, state }: Pick<PendingItem, "id" | "title" | "state">): Row {
  const check = (on: boolean) => jolli.call(on ? "jolli/pullIn" : "jolli/leaveOut", { ids: [id] });
  return { id, key: id, label: title, checked: state === "included", check };
}

function conversation(jolli: Jolli, one: PendingConversation): Row {
  const children = one.turns.map((turn) => ({
    ...box(jolli, turn),
    id: `${one.id}/${turn.id}`,
    description: turn.why,
  }));
  return { ...box(jolli, one), description: one.agentTitle, icon: "comment-discussion", children };
}

function item(jolli: Jolli, one: PendingItem, kind: keyof typeof ICONS): Row {
  return {
    ...box(jolli, one),
    description: one.why,
    icon: one.pinned ? "pinned" : ICONS[kind],
    kind: joined(kind, one.canPin && (one.pinned ? "pinned" : "loose")),
    open: () => (one.content ? showMarkdown(one.title, one.content) : browse(one.url)),
  };
}

function file(jolli: Jolli, root: string, one: Change & { checked: boolean }): Row {
  const uri = vscode.Uri.file(path.join(root, one.path));
  return {
    id: `file:${one.path}`,
    label: path.basename(one.path),
    description: one.path.includes("/") ? path.dirname(one.path) : "",
    tooltip: joined(one.path, one.status),
    file: uri,
    checked: one.checked,
    check: (on) => ticked.set(jolli.cwd, (ticked.get(jolli.cwd) ?? new Map()).set(one.path, on)),
    open: () => vscode.commands.executeCommand(one.status === "untracked" ? "vscode.open" : "git.openChange", uri),
  };
}
