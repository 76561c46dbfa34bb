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
  children?: Row[] | (() => Promise<Row[]>);
  unfolded?: boolean;
}

export interface Content {
  rows: Row[];
  /** Some children are read only when they are drawn. */
  isLazy?: boolean;
  message?: string;
  description?: string;
}

export class Tree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;
  readonly refresh = serial(() => this.read());
  private rows: Row[] = [];
  private drawn = "";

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
    this.view.onDidChangeCheckboxState(async ({ items }) => {
      const ticks = items.map(
        ([row, state]) =>
          () =>
            row.check?.(state === vscode.TreeItemCheckboxState.Checked),
      );
      await vscode.commands.executeCommand("jolli.run", () => Promise.all(ticks.map((tick) => tick())));
      this.drawn = "";
      void this.refresh();
    });
    this.view.onDidChangeVisibility(this.refresh);
    project.updated.event(this.refresh);
  }

  /** VS Code drops clicks on a tree while it waits for rows. So they are read first, and drawn only if they differ. */
  private async read(): Promise<void> {
    if (!this.view.visible) return;
    const { jolli } = project;
    const content = await this.load(jolli, this).catch((error): Content => ({ rows: [], message: explain(error) }));
    Object.assign(this.view, { message: inert(content.message ?? "") || undefined, description: content.description });
    const drawn = JSON.stringify([jolli.cwd, content.rows]);
    if (drawn === this.drawn && !content.isLazy) return;
    [this.drawn, this.rows] = [drawn, content.rows];
    this.changed.fire();
  }

  getChildren(parent?: Row): Row[] | Promise<Row[]> {
    const children = parent ? (parent.children ?? []) : this.rows;
    if (typeof children !== "function") return children;
    return children().catch((error) => [{ id: `error:${parent?.id}`, label: explain(error), icon: "error" }]);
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
      command: row.open && { title: "Open", command: "jolli.run", arguments: [row.open] },
      checkboxState: row.check && (row.checked ? Checked : Unchecked),
      collapsibleState: row.children ? (row.unfolded ? Expanded : Collapsed) : None,
    };
  }

  dispose(): void {
    this.view.dispose();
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
