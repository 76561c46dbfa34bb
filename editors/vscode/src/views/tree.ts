// A native tree, drawn from plain rows.

import * as vscode from "vscode";
import { project } from "../project";
import { serial } from "../serial";
import type { Jolli } from "../server";
import { explain, inert } from "../ui";

export interface Row {
  /** Unique in its tree. It keeps the selection and the folds through a refresh. */
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  color?: string;
  file?: vscode.Uri;
  /** What the row's menus in package.json match on, and what their commands act on. */
  kind?: string;
  key?: string;
  open?: () => unknown;
  checked?: boolean;
  check?: (on: boolean) => unknown;
  /** A function is first called when the row is unfolded. */
  children?: Row[] | (() => Promise<Row[]>);
  unfolded?: boolean;
}

export interface Content {
  rows: Row[];
  message?: string;
  description?: string;
}

export class Tree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;
  readonly refresh = serial(() => this.read());
  private readonly rows: Row[] = [];
  private ticks: Promise<unknown> = Promise.resolve();
  private isDrawn = false;

  constructor(
    id: string,
    private readonly load: (jolli: Jolli, tree: Tree) => Promise<Content>,
    canSelectMany = false,
  ) {
    this.view = vscode.window.createTreeView(id, {
      treeDataProvider: this,
      canSelectMany,
      manageCheckboxStateManually: true,
    });
    this.view.onDidChangeCheckboxState(({ items }) => {
      const ticks = items.map(([row, state]) => {
        const on = (row.checked = state === vscode.TreeItemCheckboxState.Checked);
        return vscode.commands.executeCommand("jolli.run", () => row.check?.(on));
      });
      this.ticks = Promise.all([this.ticks, ...ticks]);
      void this.refresh();
    });
    this.view.onDidChangeVisibility(this.refresh);
    project.updated.event(this.refresh);
  }

  /** VS Code drops a click on whatever it is drawing. So everything is read first, and only what differs is drawn. */
  private async read(): Promise<void> {
    if (!this.view.visible) return;
    const { ticks, view } = this;
    await ticks;
    const content = await this.load(project.jolli, this).catch((error): Content => ({
      rows: [],
      message: explain(error),
    }));
    await unfoldLike(this.rows, content.rows);
    if (ticks !== this.ticks) return;
    const message = inert(content.message ?? "");
    if (message !== (view.message ?? "")) view.message = message || undefined;
    if (content.description !== view.description) view.description = content.description;
    this.update(this.rows, content.rows);
  }

  /** In place, as VS Code knows a row by its object. */
  private update(shown: Row[], fresh: Row[], parent?: Row): void {
    if (shown.length !== fresh.length || shown.some((row, at) => row.id !== fresh[at]?.id)) {
      shown.splice(0, Infinity, ...fresh);
      return this.redraw(parent);
    }
    shown.forEach((row, at) => {
      const [before, { children }] = [look(row), row];
      Object.assign(row, fresh[at]);
      if (look(row) !== before) return this.redraw(row);
      if (!Array.isArray(children)) return;
      if (Array.isArray(row.children)) this.update(children, row.children, row);
      row.children = children;
    });
  }

  /** VS Code loses a change that it hears of while it first asks for rows, and the tree would stay empty. */
  private redraw(row?: Row): void {
    if (this.isDrawn) this.changed.fire(row);
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent) return childrenOf(parent);
    if (!this.isDrawn) await this.refresh();
    this.isDrawn = true;
    return this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    const color = row.color ? new vscode.ThemeColor(row.color) : undefined;
    return {
      id: row.id,
      label: row.label,
      description: row.description,
      tooltip: row.tooltip || [row.label, row.description].filter(Boolean).join("\n"),
      iconPath: row.icon ? new vscode.ThemeIcon(row.icon, color) : undefined,
      resourceUri: row.file,
      contextValue: row.kind,
      command: row.open && { title: "Open", command: "jolli.run", arguments: [() => row.open?.()] },
      checkboxState: row.check && (row.checked ? Checked : Unchecked),
      collapsibleState: row.children ? (row.unfolded ? Expanded : Collapsed) : None,
    };
  }

  dispose(): void {
    this.view.dispose();
  }
}

const look = (row: Row) => JSON.stringify({ ...row, children: !!row.children });

async function childrenOf(row: Row): Promise<Row[]> {
  if (typeof row.children !== "function") return row.children ?? [];
  const failed = (error: unknown) => [{ id: `error:${row.id}`, label: explain(error), icon: "error" }];
  return (row.children = await row.children().catch(failed));
}

async function unfoldLike(shown: Row[], fresh: Row[]): Promise<void> {
  for (const { id, children } of shown) {
    const row = Array.isArray(children) && fresh.find((one) => one.id === id);
    if (row) await unfoldLike(children, await childrenOf(row));
  }
}

export const PAGE = 100;

/** Long lists grow a page at a time. */
export class Pages {
  private readonly limits = new Map<string, number>();

  limit(list: string): number {
    return this.limits.get(list) ?? PAGE;
  }

  more(list: string, tree: Tree): Row {
    const open = () => {
      this.limits.set(list, this.limit(list) + PAGE);
      void tree.refresh();
    };
    return { id: `more:${list}`, label: "Show more", icon: "ellipsis", open };
  }
}
