// The server's checks, as a tree and in the status bar.

import * as vscode from "vscode";
import { project } from "../project";
import type { Check } from "../protocol.generated";
import type { Content, Row } from "./tree";

const LOOKS: Record<Check["level"], Pick<Row, "icon" | "color">> = {
  ok: { icon: "pass", color: "testing.iconPassed" },
  warning: { icon: "warning", color: "list.warningForeground" },
  failure: { icon: "error", color: "list.errorForeground" },
};

export async function status(): Promise<Content> {
  const rows = (project.status?.checks ?? []).map((check, at): Row => ({
    id: `${at}:${check.name}:${check.level}`,
    label: check.name,
    description: check.detail,
    tooltip: described(check),
    kind: `${check.name}:${check.level}`,
    ...LOOKS[check.level],
    children: check.nextStep ? [{ id: `${at}:next`, label: check.nextStep, icon: "lightbulb" }] : undefined,
    unfolded: check.level !== "ok",
  }));
  return { rows, description: project.name };
}

export function statusBar(): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("jolli", vscode.StatusBarAlignment.Left);
  item.name = "Jolli";
  project.updated.event(() => {
    const { state, status: now } = project;
    const checks = now?.checks ?? [];
    const worst = checks.find(({ level }) => level === "failure") ?? checks.find(({ level }) => level === "warning");
    const icon =
      worst?.level === "failure" || !now ? "error" : worst ? "warning" : now.queue.active ? "loading~spin" : "history";
    item.text = `$(${icon}) Jolli${worst ? `: ${worst.name}` : ""}`;
    item.tooltip = checks.map(described).join("\n") || project.problem || "The Jolli server stopped.";
    item.command = now ? "jolli.status.focus" : "jolli.working.focus";
    if (["enabled", "stopped", "failed"].includes(state)) item.show();
    else item.hide();
  });
  return item;
}

export const described = (check: Check) => `${check.name}: ${check.detail} ${check.nextStep}`.trim();
