// A native tree, drawn from plain rows.

import * as vscode from "vscode";
import { project } from "../project";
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
  message?: string;
  description?: string;
}

export class Tree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;

  constructor(
    id: string,
    private readonly load: (jolli: Jolli, tree: Tree) => Promise<Content> | Content,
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
      this.refresh();
    });
    project.updated.event(() => this.refresh());
  }

  refresh(): void {
    this.changed.fire();
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    try {
      if (parent) return typeof parent.children === "function" ? await parent.children() : (parent.children ?? []);
      const { rows, message = "", description } = await this.load(project.jolli, this);
      Object.assign(this.view, { message: inert(message), description });
      return rows;
    } catch (error) {
      this.view.message = inert(explain(error));
      return [];
    }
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
      tree.refresh();
    };
    return { id: `more:${list}`, label: "Show more", icon: "ellipsis", open };
  }
}
