import { window } from "vscode";
import type { Jolli } from "../server";
import { prompt } from "../ui";

export async function addNote(jolli: Jolli): Promise<void> {
  const text = await prompt("A note for the next commit's memory");
  if (text) await jolli.call("jolli/addNote", { text });
}

/** The selected text, or else the whole file. */
export async function addFromEditor(jolli: Jolli): Promise<void> {
  if (!window.activeTextEditor) return;
  const { document, selection } = window.activeTextEditor;
  await jolli.call(
    "jolli/addNote",
    selection.isEmpty ? { file: document.fileName } : { text: document.getText(selection) },
  );
}
