// An editor tab that draws a `Screen`. Its page can load nothing but our own script, styles and icons.

import * as vscode from "vscode";
import { Code } from "./protocol.generated";
import type { Reply, Request, Screen } from "./screens";
import { changed } from "./server";
import { explain, hasCode } from "./ui";

interface Page {
  load(): Promise<[title: string, screen: Screen]>;
  handlers?: Record<string, (value: never, panel: Panel) => unknown>;
  /** Load it again whenever the server reports a change. */
  isLive?: boolean;
  /** The next such page takes its tab, unless it is kept. */
  isPreview?: boolean;
}

const ROOT = vscode.Uri.joinPath(vscode.Uri.file(__dirname), "..");

export class Panel {
  private static readonly open = new Map<string, Panel>();
  private static preview?: Panel;
  private static latest?: Page;
  private screen?: Screen;
  private readonly tab: vscode.WebviewPanel;

  /** `key` names the page, so that it has one tab. */
  static async show(key: string, page: Page, column = vscode.ViewColumn.Active): Promise<void> {
    Panel.latest = page;
    const loaded = await page.load();
    if (page.isPreview && page !== Panel.latest) return;
    const panel = Panel.open.get(key) ?? ((page.isPreview && Panel.preview) || new Panel(key, page, column));
    Panel.open.delete(panel.key);
    Panel.open.set(key, Object.assign(panel, { key, page }));
    panel.draw(...loaded);
    panel.tab.reveal(undefined, page.isPreview);
  }

  private constructor(
    private key: string,
    private page: Page,
    viewColumn: vscode.ViewColumn,
  ) {
    const dist = vscode.Uri.joinPath(ROOT, "dist");
    this.tab = vscode.window.createWebviewPanel(
      "jolli",
      "Jolli",
      { viewColumn, preserveFocus: page.isPreview },
      { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [dist] },
    );
    this.tab.iconPath = vscode.Uri.joinPath(ROOT, "media", "jolli.svg");
    this.tab.webview.html = html(this.tab.webview, dist);
    this.tab.webview.onDidReceiveMessage((request: Request) => this.answer(request));
    const listener = changed.event(() => this.page.isLive && this.tab.visible && this.reload());
    this.tab.onDidChangeViewState(() => this.page.isLive && this.tab.visible && this.reload());
    this.tab.onDidDispose(() => {
      listener.dispose();
      Panel.open.delete(this.key);
      this.keep();
    });
    if (page.isPreview) Panel.preview = this;
  }

  keep(): void {
    if (Panel.preview === this) Panel.preview = undefined;
  }

  close(): void {
    this.tab.dispose();
  }

  async reload(): Promise<void> {
    const page = this.page;
    try {
      const loaded = await page.load();
      if (page === this.page && this.isOpen) this.draw(...loaded);
    } catch (error) {
      if (page === this.page) this.post({ problem: explain(error) });
    }
  }

  private get isOpen(): boolean {
    return Panel.open.get(this.key) === this;
  }

  private draw(title: string, screen: Screen): void {
    this.tab.title = title.length > 40 ? `${title.slice(0, 39)}…` : title;
    this.screen = screen;
    this.post({ screen, key: this.key });
  }

  private async answer({ id, name, value }: Request): Promise<void> {
    if (name === "ready" && this.screen) this.post({ screen: this.screen, key: this.key });
    try {
      this.post({ id, result: await this.page.handlers?.[name]?.(value as never, this) });
    } catch (error) {
      this.post({ id, error: hasCode(error, Code.Cancelled) ? "" : explain(error) });
    }
  }

  private post(reply: Reply): void {
    if (this.isOpen) void this.tab.webview.postMessage(reply);
  }
}

function html(webview: vscode.Webview, dist: vscode.Uri): string {
  const [own, base] = [webview.cspSource, webview.asWebviewUri(dist)];
  return `<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; base-uri 'none'; form-action 'none'">
      <link rel="stylesheet" href="${base}/webview.css">
      <script defer src="${base}/webview.js"></script>
      <body></body>
    </html>`;
}
