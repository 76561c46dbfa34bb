// The Memory Bank: every repository's memories and wiki pages, as a tree or a timeline.

import type { Memento } from "vscode";
import { showHit } from "../commands/memory";
import type { BankParams, BankRepository, Hit } from "../protocol.generated";
import { isRunning, type Jolli } from "../server";
import { joined } from "../ui";
import { type Content, PAGE, Pages, type Row, type Tree } from "./tree";

const pages = new Pages();

export async function bank(jolli: Jolli, tree: Tree, kept: Memento): Promise<Content> {
  if (!isRunning()) return { rows: [] };
  if (kept.get("timeline")) return { rows: await items(jolli, tree, {}) };
  const { repositories } = await jolli.call("jolli/bank", { limit: 1 });
  const rows = repositories.map((one) => ({ ...repository(jolli, tree, one), unfolded: repositories.length === 1 }));
  return { rows };
}

function repository(jolli: Jolli, tree: Tree, { repo, branches, wikiPages }: BankRepository): Row {
  const folder = (label: string, icon: string, count: number, filter: BankParams): Row => ({
    id: JSON.stringify(filter),
    label,
    icon,
    description: `${count}`,
    children: () => items(jolli, tree, filter),
  });
  const children = Object.entries(branches).map(([branch, count]) =>
    folder(branch || "(no branch)", "git-branch", count, { repo, branch }),
  );
  if (wikiPages) children.unshift(folder("Wiki", "book", wikiPages, { repo, type: "topic" }));
  return { id: repo, label: repo, icon: "repo", children };
}

async function items(jolli: Jolli, tree: Tree, filter: BankParams): Promise<Row[]> {
  const list = JSON.stringify(filter);
  const hits: Hit[] = [];
  let isLast = false;
  while (!isLast && hits.length < pages.limit(list)) {
    const page = await jolli.call("jolli/bank", { ...filter, skip: hits.length, limit: PAGE });
    hits.push(...page.items);
    isLast = page.items.length < PAGE;
  }
  const rows = hits.map((hit): Row => ({
    id: `${list}/${hit.repo}/${hit.id}`,
    label: hit.title,
    description: joined(hit.commitDate.slice(0, 10), !filter.repo && hit.repo, !filter.repo && hit.branch),
    tooltip: `${hit.title}\n\n${hit.snippet}`,
    icon: hit.type === "topic" ? "file-text" : "git-commit",
    open: () => showHit(jolli, hit),
  }));
  return isLast ? rows : [...rows, pages.more(list, tree)];
}
