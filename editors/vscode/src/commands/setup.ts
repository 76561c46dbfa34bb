// Turning Jolli on, and keeping it working.

import { window } from "vscode";
import { Panel } from "../panel";
import { project } from "../project";
import type { ConfigureParams } from "../protocol.generated";
import type { Jolli } from "../server";
import { prompt, tell, warn } from "../ui";
import { described } from "../views/status";

export async function enable(jolli: Jolli): Promise<void> {
  const { notes } = await jolli.work("Enabling Jolli", "jolli/enable", {});
  void project.refresh();
  if (!(await jolli.call("jolli/providers", {})).chosen) await chooseProvider(jolli);
  if (notes.length) tell(notes.join(" "));
}

export async function disable(jolli: Jolli): Promise<void> {
  warn(...(await jolli.work("Disabling Jolli", "jolli/disable", {})).problems);
}

export async function chooseProvider(jolli: Jolli): Promise<void> {
  const { question, choices } = await jolli.call("jolli/providers", {});
  const chosen = await window.showQuickPick(choices, { title: question, ignoreFocusOut: true });
  if (!chosen) return;
  const set = { ...chosen.settings };
  for (const one of chosen.questions) {
    const answer = await prompt(one.prompt, one.secret);
    if (answer === undefined || (!answer && !one.optional)) return;
    if (answer) set[one.key] = answer;
  }
  await jolli.call("jolli/configure", { set });
}

export async function doctor(jolli: Jolli): Promise<void> {
  const { checks, fixed } = await jolli.work("Checking", "jolli/doctor", { fix: true });
  const problems = checks.filter((check) => check.level !== "ok");
  warn(...problems.map(described));
  if (fixed.length) tell(`Repaired: ${fixed.map((check) => check.name).join(", ")}`);
  else if (!problems.length) tell("Every check passed.");
}

export function settings(jolli: Jolli): Promise<void> {
  return Panel.show("settings", {
    load: async () => ["Jolli Settings", { kind: "settings", configuration: await jolli.call("jolli/configure", {}) }],
    handlers: {
      configure: (params: ConfigureParams, panel) => jolli.call("jolli/configure", params).then(() => panel.reload()),
    },
    isLive: true,
  });
}

export async function importBank(jolli: Jolli): Promise<void> {
  const [folder] =
    (await window.showOpenDialog({ title: "A Memory Bank", canSelectFiles: false, canSelectFolders: true })) ?? [];
  if (!folder) return;
  const { message, warning } = await jolli.work("Importing", "jolli/import", { folder: folder.fsPath });
  tell(message);
  warn(warning);
}

export async function chooseFolder(): Promise<void> {
  const chosen = await window.showWorkspaceFolderPick();
  if (chosen) project.choose(chosen);
}
