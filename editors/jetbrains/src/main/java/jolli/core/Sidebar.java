package jolli.core;

import static java.util.Map.entry;

import java.awt.BorderLayout;
import java.awt.Component;
import java.awt.Dimension;
import java.awt.Font;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JSplitPane;
import javax.swing.JTabbedPane;
import javax.swing.plaf.basic.BasicSplitPaneUI;
import jolli.core.Protocol.Check;

/** The tool window: the current branch, the Memory Bank and the status. */
final class Sidebar extends JPanel {

  private record State(String root, String branch, boolean isEnabled, List<Check> checks, boolean isSignedIn) {}

  private final Jolli jolli;
  private final JTabbedPane tabs = new JTabbedPane();
  private final JPanel first = new JPanel(new BorderLayout());
  private final Column status = new Column(12);
  private final JLabel branchName = Look.label("", Look.TEXT);
  private final JComponent work;
  private volatile String root = "";

  Sidebar(Jolli jolli) {
    super(new BorderLayout());
    this.jolli = jolli;
    work = work();
    status.setBorder(Look.padding(10, 10));
    tabs.addTab("Branch", first);
    tabs.addTab("Memory Bank", new BankView(jolli));
    tabs.addTab("Status", Column.scrolling(status));
    add(tabs);
    add(jolli.shared.progress, BorderLayout.SOUTH);
    welcome("Starting the Jolli server…");
    new Live<>(jolli, this, this::read, this::draw, this::fail);
  }

  private State read() {
    var now = jolli.call(Protocol.status());
    String branch = jolli.call(Protocol.summaries().count(1)).branch();
    return new State(now.root(), branch, now.enabled(), now.checks(), jolli.call(Protocol.authStatus()).signedIn());
  }

  private void draw(State state) {
    root = state.root();
    branchName.setText(state.branch().isEmpty() ? "Commits" : state.branch());
    if (state.isEnabled()) {
      show(work);
    } else {
      welcome(
        "Each commit gets a memory of why it was made, from your conversation with a coding agent. It is stored " +
          "in this repository, and nothing is published until you ask.",
        button("Enable Jolli", () -> Setup.enable(jolli))
      );
    }
    status.replace(
      Column.across(
        6,
        link("Settings", () -> Setup.settings(jolli)),
        link("Provider", () -> Setup.provider(jolli)),
        link("Repair", () -> Setup.repair(jolli)),
        state.isSignedIn()
          ? link("Sign Out", () -> Sharing.signOut(jolli))
          : link("Sign In", () -> Sharing.signIn(jolli)),
        more(
          List.of(
            entry("Sign In with a Key…", () -> Sharing.useKey(jolli)),
            entry("Import a Memory Bank…", () -> Setup.importBank(jolli)),
            entry("Restart the Server", jolli::restart),
            entry("Disable Jolli", () -> jolli.warn(jolli.work("Disabling", Protocol.disable()).problems()))
          )
        )
      )
    );
    state.checks().forEach(check -> status.add(check(check)));
    long problems = state
      .checks()
      .stream()
      .filter(check -> !check.level().equals("ok"))
      .count();
    tabs.setTitleAt(2, problems > 0 && state.isEnabled() ? "Status (" + problems + ")" : "Status");
  }

  private void fail(Problem problem) {
    var choose = button("Choose Its Path", () -> Setup.choosePath(jolli));
    switch (problem.code) {
      case Problem.NO_SERVER -> welcome(
        problem.getMessage(),
        button("Install the Server", () -> Setup.install(jolli)),
        choose
      );
      case Problem.STOPPED -> welcome(problem.getMessage(), button("Restart the Server", jolli::restart), choose);
      default -> welcome(
        problem.getMessage(),
        button("Try Again", jolli::refresh),
        button("Settings", () -> Setup.settings(jolli))
      );
    }
    status.replace(Column.notice(problem.getMessage(), Look.RED));
    tabs.setTitleAt(2, "Status");
  }

  private JComponent work() {
    var memory = jolli.shared.working;
    var branch = new Branch(jolli);
    var working = section(
      Look.label("Working Memory", Look.TEXT),
      new Tree(jolli, "Working Memory", () -> memory.read(root)),
      List.of(entry("Amend the Last Commit…", () -> Shipping.commit(jolli, true))),
      Look.link("AI Commit", jolli::commit),
      link("Add a Note", memory::addNote)
    );
    var commits = section(
      branchName,
      branch.tree,
      List.of(
        entry("Recall Another Branch…", () -> Reading.recallAnother(jolli)),
        entry("Share the Branch in a Space", () -> Sharing.share(jolli, null)),
        entry("Write Memories for Earlier Commits…", () -> Setup.backfill(jolli, List.of())),
        entry("Export All", () -> Reading.export(jolli, null))
      ),
      Look.link("Squash…", branch::squash),
      link("Pull Request…", () -> Shipping.pullRequest(jolli)),
      link("Recall", () -> Reading.recall(jolli, "")),
      link("Sync Now", () -> Sharing.sync(jolli))
    );
    commits.setBorder(BorderFactory.createMatteBorder(1, 0, 0, 0, Look.LINE));
    var split = new JSplitPane(JSplitPane.VERTICAL_SPLIT, true, working, commits) {
      @Override
      public void updateUI() {
        setUI(new BasicSplitPaneUI());
        ((BasicSplitPaneUI) getUI()).getDivider().setBorder(null);
        setDividerSize(5);
        setBorder(null);
      }
    };
    split.setResizeWeight(.5);
    return split;
  }

  private JComponent section(JLabel title, Tree tree, List<Map.Entry<String, Runnable>> rest, Component... links) {
    title.setFont(Look.font().deriveFont(Font.BOLD));
    title.setBorder(Look.padding(0, 4));
    var top = new Column(2, Column.ending(title, more(rest)), Column.across(6, links));
    top.setBorder(Look.padding(6, 6));
    var section = new JPanel(new BorderLayout());
    section.add(top, BorderLayout.NORTH);
    section.add(tree);
    section.setPreferredSize(new Dimension(0, 100));
    section.setMinimumSize(new Dimension(0, 60));
    return section;
  }

  private static Column check(Check check) {
    var name = Look.label(check.name(), Look.TEXT);
    name.setFont(Look.font().deriveFont(Font.BOLD));
    name.setIcon(
      switch (check.level()) {
        case "ok" -> Glyph.TICK.in(Look.GREEN);
        case "warning" -> Glyph.ALERT.in(Look.AMBER);
        default -> Glyph.ALERT.in(Look.RED);
      }
    );
    var words = new Column(4, Prose.dim(check.detail()));
    if (!check.nextStep().isEmpty()) words.add(Prose.markdown(check.nextStep()));
    words.setBorder(BorderFactory.createEmptyBorder(0, 20, 0, 0));
    return new Column(2, name, words);
  }

  private void welcome(String text, Component... buttons) {
    var page = new Column(
      12,
      Prose.heading("Keep the reasons behind your commits", 1.15f),
      Prose.plain(text),
      Column.across(8, buttons)
    );
    page.setBorder(Look.padding(18, 14));
    show(Column.scrolling(page));
  }

  private void show(JComponent content) {
    if (content.getParent() == first) return;
    first.removeAll();
    first.add(content);
    first.revalidate();
    first.repaint();
  }

  private JButton more(List<Map.Entry<String, Runnable>> entries) {
    var tasks = new LinkedHashMap<String, Runnable>();
    entries.forEach(one -> tasks.put(one.getKey(), one.getValue()));
    var link = Look.link("More", () -> {});
    link.addActionListener(event -> Tree.menu(jolli, tasks).show(link, 0, link.getHeight()));
    return link;
  }

  private JButton link(String label, Runnable task) {
    return Look.link(label, () -> jolli.run(task));
  }

  private JButton button(String label, Runnable task) {
    return Look.button(new JButton(), label, () -> jolli.run(task));
  }
}
