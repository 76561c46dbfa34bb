package jolli.core;

import java.awt.BorderLayout;
import java.awt.Component;
import java.awt.Dimension;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.swing.BorderFactory;
import javax.swing.JLabel;
import javax.swing.JList;
import javax.swing.JMenuItem;
import javax.swing.JPanel;
import javax.swing.JPopupMenu;
import javax.swing.SwingUtilities;

/** Rows that fold, tick and open, by mouse or keyboard, and keep themselves current. */
final class Tree extends JPanel {

  static final int PAGE = 100;
  private static final int STEP = 18;

  record Content(List<Row> rows, String message) {}

  private record Line(Row row, String path, int depth, boolean isOpen) {
    @Override
    public String toString() {
      return row.label;
    }
  }

  private record Drawn(List<Line> lines, String message) {}

  private final Jolli jolli;
  private final JList<Line> list = new JList<>();
  private final Column message = new Column(0);
  private final Map<String, Boolean> folds = new ConcurrentHashMap<>();
  private final Map<String, Integer> limits = new ConcurrentHashMap<>();
  private final Live<Drawn> live;
  private Line[] shown = {};
  private boolean nests;

  Tree(Jolli jolli, String name, Supplier<Content> read) {
    super(new BorderLayout());
    this.jolli = jolli;
    live = new Live<>(
      jolli,
      this,
      () -> {
        var content = read.get();
        return new Drawn(flatten(content.rows(), "", 0, new ArrayList<>()), content.message());
      },
      this::draw,
      problem -> draw(new Drawn(List.of(), problem.getMessage()))
    );
    list.getAccessibleContext().setAccessibleName(name);
    list.setBackground(Look.GROUND);
    list.setFixedCellWidth(1);
    list.setFixedCellHeight(Look.font().getSize() + 11);
    list.setCellRenderer(new Cell()::of);
    list.addMouseListener(
      new MouseAdapter() {
        @Override
        public void mousePressed(MouseEvent event) {
          press(event);
        }
      }
    );
    onKey("ENTER", this::activate);
    onKey("SPACE", this::tick);
    onKey("LEFT", line -> fold(line, false));
    onKey("RIGHT", line -> fold(line, true));
    List.of("CONTEXT_MENU", "shift F10").forEach(key -> onKey(key, line -> menu(line, 4 * STEP)));
    add(message, BorderLayout.NORTH);
    add(Column.scrolling(list));
  }

  void refresh() {
    live.refresh();
  }

  void focus() {
    list.setSelectedIndex(0);
    list.requestFocusInWindow();
  }

  /** Call it on the UI thread. */
  List<String> selected() {
    return list
      .getSelectedValuesList()
      .stream()
      .map(line -> line.row().id)
      .toList();
  }

  /** Long lists grow a page at a time. */
  int limit(String name) {
    return limits.getOrDefault(name, PAGE);
  }

  Row more(String name) {
    return new Row("", "Show more").icon(Glyph.UNFOLDED, Look.DIM).opens(() -> {
      limits.put(name, limit(name) + PAGE);
      SwingUtilities.invokeLater(this::refresh);
    });
  }

  private List<Line> flatten(List<Row> rows, String parent, int depth, List<Line> lines) {
    for (var row : rows) {
      String path = parent + "\n" + row.id;
      boolean isOpen = row.children != null && folds.getOrDefault(path, row.unfolded);
      lines.add(new Line(row, path, depth, isOpen));
      if (isOpen) flatten(row.children.get(), path, depth + 1, lines);
    }
    return lines;
  }

  private void draw(Drawn drawn) {
    var chosen = new HashSet<>(list.getSelectedValuesList().stream().map(Line::path).toList());
    var lines = drawn.lines();
    nests = lines.stream().anyMatch(line -> line.row().children != null);
    if (Arrays.stream(shown).map(Line::path).toList().equals(lines.stream().map(Line::path).toList())) {
      // The list reads this array, and keeps the end from which a range is being selected.
      Arrays.setAll(shown, lines::get);
      list.repaint();
    } else {
      list.setListData((shown = lines.toArray(Line[]::new)));
      list.setSelectedIndices(
        IntStream.range(0, shown.length)
          .filter(at -> chosen.contains(shown[at].path()))
          .toArray()
      );
    }
    message.setBorder(Look.padding(drawn.message().isEmpty() ? 0 : 6, 10));
    if (drawn.message().isEmpty()) message.replace();
    else message.replace(Prose.dim(drawn.message()));
  }

  private void press(MouseEvent event) {
    int at = list.locationToIndex(event.getPoint());
    if (at < 0 || !list.getCellBounds(at, at).contains(event.getPoint())) return;
    var line = list.getModel().getElementAt(at);
    int column = Math.floorDiv(event.getX() - 6, STEP) - line.depth();
    if (SwingUtilities.isRightMouseButton(event) || event.isPopupTrigger()) {
      if (!list.isSelectedIndex(at)) list.setSelectedIndex(at);
      menu(line, event.getX());
    } else if (event.isShiftDown() || event.isControlDown() || event.isMetaDown()) {
      return;
    } else if (column == 0 && line.row().children != null) {
      fold(line, !line.isOpen());
    } else if (column == (nests ? 1 : 0) && line.row().check != null) {
      tick(line);
    } else if (event.getClickCount() == 1) {
      activate(line);
    }
  }

  private void activate(Line line) {
    if (line.row().open != null) jolli.run(line.row().open, jolli::report);
    else fold(line, !line.isOpen());
  }

  private void tick(Line line) {
    var row = line.row();
    if (row.check == null) return;
    boolean isOn = (row.checked = !row.checked);
    list.repaint();
    jolli.run(() -> row.check.accept(isOn));
  }

  private void fold(Line line, boolean isOpen) {
    folds.put(line.path(), isOpen);
    if (line.row().children != null) refresh();
  }

  private void menu(Line line, int x) {
    var bounds = list.getCellBounds(list.getSelectedIndex(), list.getSelectedIndex());
    if (!line.row().menu.isEmpty()) menu(jolli, line.row().menu).show(list, x, bounds.y + bounds.height);
  }

  static JPopupMenu menu(Jolli jolli, Map<String, Runnable> tasks) {
    var menu = new JPopupMenu();
    tasks.forEach((name, task) -> menu.add(Look.button(new JMenuItem(), name, () -> jolli.run(task))));
    return menu;
  }

  private void onKey(String key, Consumer<Line> action) {
    Look.onKey(list, key, () -> {
      if (!list.isSelectionEmpty()) action.accept(list.getSelectedValue());
    });
  }

  /** The fold, the box and the icon, then the label, and as much of the detail as fits. */
  private final class Cell extends JPanel {

    private final List<JLabel> icons = List.of(new JLabel(), new JLabel(), new JLabel());
    private final JLabel label = Look.label("", Look.TEXT);
    private final JLabel detail = Look.label("", Look.DIM);

    Cell() {
      super(null);
      icons.forEach(this::add);
      add(label);
      add(detail);
    }

    Component of(JList<? extends Line> owner, Line line, int at, boolean isSelected, boolean hasFocus) {
      var row = line.row();
      var fold = row.children == null ? Glyph.NONE : line.isOpen() ? Glyph.UNFOLDED : Glyph.FOLDED;
      icons.get(0).setIcon(nests ? fold.in(Look.DIM) : null);
      icons
        .get(1)
        .setIcon(row.check == null ? null : row.checked ? Glyph.TICKED.in(Look.LINK) : Glyph.BOX.in(Look.DIM));
      icons.get(2).setIcon(row.glyph == null ? null : row.glyph.in(row.color));
      label.setText(row.label);
      detail.setText(row.detail);
      setBackground(isSelected ? Look.tint(Look.LINK, owner.hasFocus() ? .28 : .14) : Look.GROUND);
      setBorder(BorderFactory.createEmptyBorder(0, 6 + STEP * line.depth(), 0, 6));
      getAccessibleContext().setAccessibleName(
        Look.joined(row.label, row.detail, row.check == null ? "" : row.checked ? "checked" : "not checked")
      );
      setToolTipText("<html>" + Jolli.escaped(row.label + "\n" + row.detail));
      return this;
    }

    @Override
    public void doLayout() {
      int x = getInsets().left;
      for (var icon : icons) {
        icon.setBounds(x, 0, icon.getIcon() == null ? 0 : STEP, getHeight());
        x += icon.getWidth();
      }
      int room = getWidth() - x - 16;
      int reserved = Math.min(detail.getPreferredSize().width, room / 3);
      label.setBounds(x + 2, 0, Math.min(label.getPreferredSize().width, room - reserved), getHeight());
      detail.setBounds(label.getX() + label.getWidth() + 8, 0, room - label.getWidth(), getHeight());
    }

    @Override
    public Dimension getPreferredSize() {
      return new Dimension(1, list.getFixedCellHeight());
    }
  }
}
