// Notifications and questions. VS Code turns `[text](command:…)` in them into a link, so all text passes `inert`.

import { env, Uri, window } from "vscode";

const MOST_LISTED = 15;

export const log = window.createOutputChannel("Jolli");

/** A word joiner disarms a link unseen. */
export const inert = (text: string) => text.replaceAll("](", "]\u2060(");

export function explain(error: unknown): string {
  const { message, data } = error as { message?: string; data?: { nextStep?: string } };
  return [message ?? String(error), data?.nextStep].filter(Boolean).join(" ");
}

export const hasCode = (error: unknown, code: number) => (error as { code?: number }).code === code;

export function tell(text: string, buttons: Record<string, () => unknown> = {}): void {
  void window.showInformationMessage(inert(text), ...Object.keys(buttons)).then((label) => label && buttons[label]?.());
}

export function warn(...texts: string[]): void {
  for (const text of texts.filter(Boolean)) void window.showWarningMessage(inert(text));
}

export async function confirm(question: string, details: string[], button: string): Promise<boolean> {
  const lines = details.filter(Boolean);
  const more = lines.splice(MOST_LISTED).length;
  const detail = lines.join("\n") + (more ? `\nand ${more} more` : "");
  return (await window.showWarningMessage(inert(question), { modal: true, detail }, button)) === button;
}

export function prompt(title: string, password = false): Thenable<string | undefined> {
  return window.showInputBox({ title, password, ignoreFocusOut: true });
}

export function browse(url: string): void {
  if (/^https?:\/\//.test(url)) void env.openExternal(Uri.parse(url));
}

export const subject = (message: string) => message.split("\n", 1)[0] ?? "";

export const joined = (...facts: (string | false | undefined)[]) => facts.filter(Boolean).join(" · ");
