import * as vscode from "vscode";
import * as ask from "./commands/ask";
import * as memory from "./commands/memory";
import * as notes from "./commands/notes";
import * as setup from "./commands/setup";
import * as sharing from "./commands/sharing";
import * as ship from "./commands/ship";
import { install, locate } from "./locate";
import { project } from "./project";
import { Code } from "./protocol.generated";
import { serial } from "./serial";
import * as server from "./server";
import { explain, hasCode, inert, log } from "./ui";
import { bank } from "./views/bank";
import { branch } from "./views/branch";
import { status, statusBar } from "./views/status";
import { type Row, Tree } from "./views/tree";
import { watchFiles, working } from "./views/working";

/** `keys` are those of the rows that a menu was opened on. */
type Command = (jolli: server.Jolli, keys: string[]) => unknown;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const trees = {
    working: new Tree("jolli.working", working),
    branch: new Tree("jolli.branch", branch, true),
    bank: new Tree("jolli.bank", (jolli, tree) => bank(jolli, tree, context.globalState)),
    status: new Tree("jolli.status", status),
  };
  async function showTimeline(on: boolean) {
    await context.globalState.update("timeline", on);
    await vscode.commands.executeCommand("setContext", "jolli.timeline", on);
    trees.bank.refresh();
  }
  const restart = serial(() => startAgain(context));
  const selected = () => keysOf(trees.branch.view.selection);
  const commands: Record<string, Command> = {
    install: () => install(context).then(restart),
    restart,
    showLog: () => log.show(),
    refresh: () => server.changed.fire(),
    chooseFolder: setup.chooseFolder,
    enable: setup.enable,
    disable: setup.disable,
    chooseProvider: setup.chooseProvider,
    doctor: setup.doctor,
    settings: setup.settings,
    import: setup.importBank,
    addNote: notes.addNote,
    addFromEditor: notes.addFromEditor,
    removeNote: (jolli, [id = ""]) => jolli.call("jolli/removeNote", { id }),
    pin: (jolli, ids) => jolli.call("jolli/pin", { ids }),
    unpin: (jolli, ids) => jolli.call("jolli/pin", { ids, pinned: false }),
    commit: (jolli) => ship.commit(jolli, false),
    amend: (jolli) => ship.commit(jolli, true),
    squash: (jolli) => ship.squash(jolli, selected().length > 1 ? selected() : []),
    squashFrom: ship.squash,
    pullRequest: ship.pullRequest,
    backfill: (jolli) => memory.backfill(jolli, []),
    writeMemory: memory.backfill,
    regenerate: (jolli, [commit = ""]) => memory.regenerate(jolli, commit),
    forget: (jolli, [commit = ""]) => memory.forget(jolli, commit),
    export: (jolli) => memory.exportMemories(jolli),
    search: (jolli) => ask.search(jolli, false),
    searchBank: (jolli) => ask.search(jolli, true),
    recall: (jolli) => ask.recall(jolli),
    recallAnother: ask.recallAnother,
    buildWiki: ask.buildWiki,
    showTimeline: () => showTimeline(true),
    showTree: () => showTimeline(false),
    sync: sharing.sync,
    syncBank: sharing.syncBank,
    share: (jolli) => sharing.share(jolli),
    signIn: sharing.signIn,
    signInWithKey: sharing.signInWithKey,
    signOut: sharing.signOut,
  };
  context.subscriptions.push(
    ...Object.values(trees),
    ...Object.entries(commands).map(([name, command]) =>
      register(name, async (row?: Row, rows?: Row[]) => {
        await command(project.jolli, keysOf(Array.isArray(rows) ? rows : [row]));
        void project.refresh();
      }),
    ),
    register("why", ask.why),
    register("whyHovered", () => ask.why(...server.hovered)),
    register("run", (action: () => unknown) => action()),
    ...project.follow(),
    ...memory.serveDiffs(),
    statusBar(),
    watchFiles(trees.working),
    server.changed.event(server.refreshLenses),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("jolli.serverPath")) void restart();
      if (event.affectsConfiguration("jolli.codeLens")) server.refreshLenses();
    }),
  );
  await showTimeline(context.globalState.get("timeline", false));
  void restart();
}

export const deactivate = server.stop;

async function startAgain(context: vscode.ExtensionContext): Promise<void> {
  project.set("starting");
  await server.stop();
  try {
    const command = locate(context);
    if (command) await server.start(command);
    else project.set("missing");
  } catch (error) {
    log.appendLine(explain(error));
    project.set("stopped", undefined, explain(error));
  }
}

const keysOf = (rows: readonly (Row | undefined)[]) => rows.flatMap((row) => row?.key ?? []);

function register<Args extends unknown[]>(name: string, action: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`jolli.${name}`, async (...args: Args) => {
    try {
      await action(...args);
    } catch (error) {
      if (!hasCode(error, Code.Cancelled)) void vscode.window.showErrorMessage(inert(explain(error)));
    }
  });
}
