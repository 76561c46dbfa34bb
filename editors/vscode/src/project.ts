// The folder that the sidebar shows, and its state.

import * as vscode from "vscode";
import { Code, type RepositoryStatus } from "./protocol.generated";
import { serial } from "./serial";
import { changed, isRunning, Jolli } from "./server";
import { explain, hasCode } from "./ui";

/** The welcome texts and menus in package.json depend on it, as `jolli.state`. */
type State = "starting" | "missing" | "stopped" | "noRepository" | "failed" | "disabled" | "enabled";

class Project {
  readonly updated = new vscode.EventEmitter<void>();
  folder?: vscode.WorkspaceFolder;
  state: State = "starting";
  status?: RepositoryStatus;
  problem = "";
  readonly refresh = serial(() => this.read());

  get jolli(): Jolli {
    return new Jolli(this.folder?.uri.fsPath);
  }

  /** The folder's name, where there are several to tell apart. */
  get name(): string | undefined {
    return vscode.workspace.workspaceFolders?.[1] && this.folder?.name;
  }

  follow(): vscode.Disposable[] {
    const choose = () => {
      const all = vscode.workspace.workspaceFolders ?? [];
      const uri = vscode.window.activeTextEditor?.document.uri;
      this.choose(
        (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? all.find((one) => one === this.folder) ?? all[0],
      );
    };
    choose();
    return [
      vscode.window.onDidChangeActiveTextEditor(choose),
      vscode.workspace.onDidChangeWorkspaceFolders(choose),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refresh()),
      changed.event(() => this.refresh()),
    ];
  }

  choose(folder?: vscode.WorkspaceFolder): void {
    if (folder === this.folder) return;
    this.folder = folder;
    if (isRunning()) this.set("starting");
    void this.refresh();
  }

  set(state: State, status?: RepositoryStatus, problem = ""): void {
    Object.assign(this, { state, status, problem });
    void vscode.commands.executeCommand("setContext", "jolli.state", state);
    this.updated.fire();
  }

  private async read(): Promise<void> {
    const folder = this.folder;
    if (!isRunning()) return ["starting", "missing", "stopped"].includes(this.state) ? undefined : this.set("stopped");
    if (!folder) return this.set("noRepository");
    try {
      const status = await this.jolli.call("jolli/status", {});
      if (folder === this.folder) this.set(status.enabled ? "enabled" : "disabled", status);
    } catch (error) {
      if (!isRunning()) this.set("stopped");
      else if (hasCode(error, Code.NotARepository)) this.set("noRepository", undefined, explain(error));
      else this.set("failed", undefined, explain(error));
    }
  }
}

export const project = new Project();
