// Where the server is: the setting, then PATH, then the copy that the extension installed.

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import { type ExtensionContext, ProgressLocation, window, workspace } from "vscode";
import { log } from "./ui";

const [BIN, EXE, PYTHON] = process.platform === "win32" ? ["Scripts", ".exe", "py"] : ["bin", "", "python3"];

export function locate(context: ExtensionContext): string | undefined {
  // The setting has machine scope, so no workspace can supply it. A relative path could still lead into one.
  const chosen = workspace.getConfiguration("jolli").get<string>("serverPath");
  if (chosen) {
    const found = chosen.replace(/^~(?=[/\\])/, homedir());
    if (isFile(found)) return found;
    throw new Error(`The setting jolli.serverPath is not the full path of a file: ${chosen}`);
  }
  const found = onPath("jolli");
  if (found || !fs.existsSync(stamp(context))) return found;
  const bin = path.join(home(context), BIN);
  context.environmentVariableCollection.append("PATH", path.delimiter + bin);
  return path.join(bin, `jolli${EXE}`);
}

/** Installs the wheel that ships in the extension: the name `jolli` on PyPI is another project's. */
export async function install(context: ExtensionContext): Promise<void> {
  const python = onPath(PYTHON);
  if (!python) throw new Error("The server needs Python 3.11 or later on PATH.");
  const shipped = context.asAbsolutePath("dist");
  const wheels = fs.readdirSync(shipped).filter((name) => name.endsWith(".whl"));
  const options = { title: "Installing the Jolli server", location: ProgressLocation.Notification, cancellable: true };
  await window.withProgress(options, async (_, token) => {
    const stop = new AbortController();
    token.onCancellationRequested(() => stop.abort());
    const run = (file: string, ...args: string[]) =>
      promisify(execFile)(file, args, { cwd: shipped, signal: stop.signal });
    try {
      await run(python, "-m", "venv", "--clear", home(context));
      const pip = ["-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"];
      await run(path.join(home(context), BIN, `python${EXE}`), ...pip, ...wheels);
      fs.writeFileSync(stamp(context), "");
    } catch (error) {
      if (stop.signal.aborted) return;
      log.appendLine(String(error));
      log.show(true);
      throw new Error("The install failed, as the log shows. It needs Python 3.11 or later, and PyPI.", {
        cause: error,
      });
    }
  });
}

const home = (context: ExtensionContext) => path.join(context.globalStorageUri.fsPath, "server");

/** Written last, and named for this release, so that a broken or older install is offered again. */
const stamp = (context: ExtensionContext) => path.join(home(context), `for-${context.extension.packageJSON.version}`);

function onPath(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), path.join(homedir(), ".local", "bin")];
  return folders.map((folder) => path.join(folder, name + EXE)).find(isFile);
}

const isFile = (file: string) => path.isAbsolute(file) && fs.existsSync(file) && fs.statSync(file).isFile();
