// This branch's commits, with the state of each one's memory.

import { showMemory } from "../commands/memory";
import { project } from "../project";
import type { CommitRow } from "../protocol.generated";
import type { Jolli } from "../server";
import { joined, subject } from "../ui";
import { type Content, Pages, type Row, type Tree } from "./tree";

const LOOKS: Record<CommitRow["state"], Pick<Row, "icon" | "color">> = {
  written: { icon: "circle-filled", color: "charts.purple" },
  draft: { icon: "circle-outline", color: "charts.purple" },
  writing: { icon: "loading~spin" },
  waiting: { icon: "warning", color: "list.warningForeground" },
  missing: { icon: "circle-outline", color: "disabledForeground" },
};

const pages = new Pages();

export async function branch(jolli: Jolli, tree: Tree): Promise<Content> {
  if (!project.status) return { rows: [], message: project.problem };
  const list = `${jolli.cwd}`;
  const found = await jolli.call("jolli/summaries", { currentBranch: true, count: pages.limit(list) });
  const recaps = new Map(found.memories.map((memory) => [memory.commitHash, memory.recap]));
  const rows = found.commits.map(({ commitHash: commit, ...one }): Row => ({
    id: commit,
    key: commit,
    kind: one.hasMemory ? "memory" : "commit",
    label: subject(one.commitMessage),
    description: one.note,
    tooltip: [
      subject(one.commitMessage),
      joined(commit.slice(0, 8), one.commitDate.slice(0, 10), one.note),
      recaps.get(commit),
    ]
      .filter(Boolean)
      .join("\n\n"),
    ...LOOKS[one.state],
    open: one.hasMemory ? () => showMemory(jolli, commit) : undefined,
  }));
  if (found.total > rows.length) rows.push(pages.more(list, tree));
  return { rows, description: joined(project.name, found.branch) };
}
