package jolli.core;

import java.util.ArrayList;
import java.util.List;
import jolli.core.Protocol.CommitRow;

/** This branch's commits, with the state of each one's memory. */
final class Branch {

  final Tree tree;
  private final Jolli jolli;

  Branch(Jolli jolli) {
    this.jolli = jolli;
    tree = new Tree(jolli, "Commits", this::read);
  }

  /** Call it on the UI thread. With fewer than two commits selected, it offers the whole branch. */
  void squash() {
    var chosen = tree
      .selected()
      .stream()
      .filter(id -> !id.isEmpty())
      .toList();
    jolli.run(() -> Shipping.squash(jolli, chosen.size() > 1 ? chosen : List.of()));
  }

  private Tree.Content read() {
    var found = jolli.call(Protocol.summaries().currentBranch(true).count(tree.limit("")));
    var rows = new ArrayList<>(found.commits().stream().map(this::row).toList());
    if (found.total() > rows.size()) rows.add(tree.more(""));
    return new Tree.Content(
      rows,
      rows.isEmpty() ? "This branch has no commits of its own yet. Each will appear here, with its memory." : ""
    );
  }

  private Row row(CommitRow one) {
    String hash = one.commitHash();
    var row = new Row(hash, one.commitMessage()).detail(one.note());
    switch (one.state()) {
      case "written" -> row.icon(Glyph.DOT, Look.PURPLE);
      case "waiting" -> row.icon(Glyph.ALERT, Look.AMBER);
      case "missing" -> row.icon(Glyph.RING, Look.DIM);
      default -> row.icon(Glyph.RING, Look.PURPLE);
    }
    if (one.hasMemory()) row.opens(() -> MemoryView.open(jolli, hash, ""));
    else row.offers("Write Its Memory…", () -> Setup.backfill(jolli, List.of(hash)));
    return row
      .offers("Squash from Here…", () -> Shipping.squash(jolli, List.of(hash)))
      .offers("Copy Hash", () -> Jolli.copy(hash));
  }
}
