// The one connection to `jolli serve --stdio`, and typed calls on it.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import type { Methods } from "./protocol.generated";
import { inert, log } from "./ui";

type Params<M extends keyof Methods> = Methods[M]["params"];
type Result<M extends keyof Methods> = Promise<Methods[M]["result"]>;

/** Fires with the folder whose memories, refs or settings changed, or with none if anything may have. */
export const changed = new vscode.EventEmitter<string | void>();

/** The document and line of the latest hover. A link's own arguments would lose a `%` or `#` in the path. */
export let hovered: [string, number] | [] = [];

let client: lsp.LanguageClient | undefined;

export const isRunning = () => client?.isRunning() ?? false;

/** The client starts a server that dies again, up to four times in three minutes. */
export async function start(command: string): Promise<void> {
  log.appendLine(`Starting ${command}`);
  client = new lsp.LanguageClient(
    "jolli",
    "Jolli",
    { command, args: ["serve", "--stdio"] },
    {
      documentSelector: [{ scheme: "file" }],
      outputChannel: log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      middleware,
    },
  );
  client.onNotification("jolli/changed", ({ cwd }: { cwd: string }) => changed.fire(cwd));
  client.onDidChangeState(({ newState }) => newState !== lsp.State.Starting && changed.fire());
  await client.start();
}

export async function stop(): Promise<void> {
  const old = client;
  client = undefined;
  await old?.dispose().catch((error) => log.appendLine(String(error)));
}

export function refreshLenses(): void {
  for (const { document } of vscode.window.visibleTextEditors) {
    client?.getFeature(lsp.CodeLensRequest.method).getProvider(document)?.onDidChangeCodeLensEmitter.fire();
  }
}

/** The server, acting on one folder. */
export class Jolli {
  constructor(readonly cwd?: string) {}

  /** A token that nobody listens to keeps background work out of the status bar. */
  call<M extends keyof Methods>(
    method: M,
    params: Params<M>,
    cancel = new vscode.CancellationTokenSource().token,
    workDoneToken = randomUUID(),
  ): Result<M> {
    return connected().sendRequest(method, { ...params, cwd: this.cwd, workDoneToken }, cancel);
  }

  /** A call with a progress notification, and a button to cancel it. */
  async work<M extends keyof Methods>(title: string, method: M, params: Params<M>): Result<M> {
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    return vscode.window.withProgress(options, (progress, cancel) => {
      const token = randomUUID();
      let shown = 0;
      const listener = connected().onProgress(lsp.WorkDoneProgress.type, token, (step) => {
        if (step.kind === "end") return;
        const done = step.percentage ?? shown;
        progress.report({
          message: step.message?.startsWith(title) ? "" : inert(step.message ?? ""),
          increment: done - shown || undefined,
        });
        shown = done;
      });
      return this.call(method, params, cancel, token).finally(() => listener.dispose());
    });
  }
}

function connected(): lsp.LanguageClient {
  if (!client?.isRunning()) throw new Error("The Jolli server is not running. Run “Jolli: Restart the Server”.");
  return client;
}

const isOn = (setting: string, scope: vscode.Uri) => vscode.workspace.getConfiguration("jolli", scope).get(setting);

const middleware: lsp.Middleware = {
  async provideHover(document, position, token, next) {
    const hover = isOn("hover", document.uri) ? await next(document, position, token) : undefined;
    hovered = [document.uri.toString(), position.line + 1];
    // Only this line, which holds no text of the memory's, may run a command.
    const link = new vscode.MarkdownString("$(history) [Open the memory](command:jolli.whyHovered)", true);
    link.isTrusted = { enabledCommands: ["jolli.whyHovered"] };
    hover?.contents.unshift(link);
    return hover;
  },
  provideCodeLenses: (document, token, next) => (isOn("codeLens", document.uri) ? next(document, token) : []),
  executeCommand: (_, place) => vscode.commands.executeCommand("jolli.why", ...place),
};
