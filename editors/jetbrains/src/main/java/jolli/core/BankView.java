package jolli.core;

import java.awt.BorderLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.swing.JButton;
import javax.swing.JPanel;
import javax.swing.JTextField;
import jolli.core.Protocol.BankRepository;
import jolli.core.Protocol.Hit;

/** Every repository's memories and wiki pages: a tree, a timeline, or what matches the words being typed. */
final class BankView extends JPanel {

  private static final String EMPTY = "The memories of every repository will be here, once there are some.";

  private final Jolli jolli;
  private final Tree tree;
  private final JButton layout = Look.link("Timeline", this::flip);
  private volatile String query = "";
  private volatile boolean isTimeline;

  BankView(Jolli jolli) {
    super(new BorderLayout());
    this.jolli = jolli;
    tree = new Tree(jolli, "Memory Bank", this::read);
    var search = new JTextField();
    search.addCaretListener(event -> {
      if (!query.equals((query = search.getText().strip()))) tree.refresh();
    });
    List.of("DOWN", "ENTER").forEach(key -> Look.onKey(search, key, tree::focus));
    var caption = Look.label("Search", Look.DIM);
    caption.setLabelFor(search);
    var field = new JPanel(new BorderLayout(8, 0));
    field.add(caption, BorderLayout.WEST);
    field.add(search);
    field.setBorder(Look.padding(0, 4));
    var top = new Column(
      6,
      field,
      Column.across(
        6,
        layout,
        Look.link("Build the Wiki", () -> jolli.run(() -> Reading.buildWiki(jolli))),
        Look.link("Sync the Bank", () -> jolli.run(() -> Sharing.syncBank(jolli)))
      )
    );
    top.setBorder(Look.padding(8, 6));
    add(top, BorderLayout.NORTH);
    add(tree);
  }

  private void flip() {
    isTimeline = !isTimeline;
    layout.setText(isTimeline ? "Tree" : "Timeline");
    tree.refresh();
  }

  private Tree.Content read() {
    if (!query.isEmpty()) {
      var hits = jolli.call(Protocol.search().query(query).allRepos(true)).hits();
      var rows = hits
        .stream()
        .map(hit -> row(hit).detail(Look.joined(hit.repo(), hit.snippet())))
        .toList();
      return new Tree.Content(rows, rows.isEmpty() ? "Nothing matches." : "");
    }
    List<Row> rows;
    if (isTimeline) {
      rows = items(null, null, "commit");
    } else {
      var all = jolli.call(Protocol.bank().limit(1)).repositories();
      rows = all
        .stream()
        .map(one ->
          new Row(one.repo(), one.repo()).icon(Glyph.FOLDER, Look.DIM).holds(all.size() == 1, () -> folders(one))
        )
        .toList();
    }
    return new Tree.Content(rows, rows.isEmpty() ? EMPTY : "");
  }

  private List<Row> folders(BankRepository one) {
    var rows = new ArrayList<Row>();
    if (one.wikiPages() > 0) {
      rows.add(
        new Row(" wiki", "Wiki")
          .detail("" + one.wikiPages())
          .icon(Glyph.PAGE, Look.GREEN)
          .holds(false, () -> items(one.repo(), null, "topic"))
      );
    }
    one.branches().forEach((name, count) ->
      rows.add(
        new Row(name, name.isEmpty() ? "(no branch)" : name)
          .detail("" + count)
          .icon(Glyph.BRANCH, Look.DIM)
          .holds(false, () -> items(one.repo(), name, "commit"))
      )
    );
    return rows;
  }

  private List<Row> items(String repo, String branch, String type) {
    String name = repo + "\n" + branch + "\n" + type;
    var rows = new ArrayList<Row>();
    while (rows.size() < tree.limit(name)) {
      var hits = jolli
        .call(Protocol.bank().repo(repo).branch(branch).type(type).skip(rows.size()).limit(Tree.PAGE))
        .items();
      for (var hit : hits) {
        rows.add(row(hit).detail(Look.joined(Look.start(hit.commitDate(), 10), repo == null ? hit.repo() : "")));
      }
      if (hits.size() < Tree.PAGE) return rows;
    }
    rows.add(tree.more(name));
    return rows;
  }

  private Row row(Hit hit) {
    String repo = Objects.toString(hit.repo(), "");
    var row = new Row(repo + hit.id(), hit.title());
    if (hit.type().equals("commit")) return row
      .icon(Glyph.DOT, Look.PURPLE)
      .opens(() -> MemoryView.open(jolli, hit.hash(), repo));
    return row
      .icon(Glyph.PAGE, Look.GREEN)
      .opens(() -> Reading.markdown(jolli, jolli.call(Protocol.bankItem(repo, hit.id())).markdown()));
  }
}
