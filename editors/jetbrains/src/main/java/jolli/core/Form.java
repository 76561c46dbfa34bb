package jolli.core;

import java.awt.Component;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.swing.BorderFactory;
import javax.swing.DefaultListCellRenderer;
import javax.swing.JButton;
import javax.swing.JCheckBox;
import javax.swing.JComboBox;
import javax.swing.JComponent;
import javax.swing.JPasswordField;
import javax.swing.JScrollPane;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.SwingUtilities;
import javax.swing.UIManager;

/**
 * Every question to the person. Each input returns a supplier, from which a button's task reads what was entered when
 * the button was pressed. If the task fails, the form stays, with the reason and what was typed.
 */
final class Form extends Column {

  private static final int MOST_LISTED = 30;

  private final Jolli jolli;
  private final Consumer<Column> closer;
  private final List<Runnable> readers = new ArrayList<>();
  private final List<JComponent> inputs = new ArrayList<>();
  private final List<JButton> buttons = new ArrayList<>();
  private final Column failure = new Column(0);
  private boolean isBusy;

  Form(Jolli jolli, Consumer<Column> closer) {
    super(10);
    this.jolli = jolli;
    this.closer = closer;
  }

  void list(List<String> lines) {
    if (lines.isEmpty()) return;
    String more = lines.size() > MOST_LISTED ? "\nand " + (lines.size() - MOST_LISTED) + " more" : "";
    add(new Column(0, Prose.plain(String.join("\n", lines.stream().limit(MOST_LISTED).toList()) + more)).card());
  }

  Supplier<String> line(String label, String value, boolean isSecret) {
    var field = isSecret ? new JPasswordField(value) : new JTextField(value);
    field.addActionListener(event -> buttons.get(0).doClick());
    return input(label, field, field, field::getText);
  }

  Supplier<String> area(String label, String value, int rows) {
    var area = new JTextArea(value, rows, 0);
    area.setLineWrap(true);
    area.setWrapStyleWord(true);
    area.setFont(Look.font());
    area.setBorder(Look.padding(6, 8));
    area.setBackground(UIManager.getColor("TextField.background"));
    Look.onKey(area, "TAB", area::transferFocus);
    Look.onKey(area, "shift TAB", area::transferFocusBackward);
    var pane = new JScrollPane(area);
    pane.setBorder(BorderFactory.createLineBorder(Look.LINE));
    return input(label, area, pane, area::getText);
  }

  Supplier<String> choice(String label, List<String> choices, String value) {
    var box = new JComboBox<>(choices.toArray(String[]::new));
    box.setRenderer(Look.inert(new DefaultListCellRenderer()));
    box.setSelectedItem(value);
    return input(label, box, box, () -> (String) box.getSelectedItem());
  }

  Supplier<Boolean> tick(String label, boolean value) {
    var box = Look.button(new JCheckBox(), label, () -> {});
    box.setSelected(value);
    box.setOpaque(false);
    add(box);
    return reading(box, box::isSelected);
  }

  /** A line under the last input. */
  void explain(String text) {
    var explained = new Column(3, getComponent(getComponentCount() - 1), Prose.dim(text.replace("`", "")));
    explained.setBorder(Look.padding(3, 0));
    add(explained);
  }

  /** The form closes once the task has succeeded. */
  void button(String label, Runnable task) {
    step(label, () -> {
      task.run();
      close();
    });
  }

  /** The form stays, for a task that has another question to ask. */
  void step(String label, Runnable task) {
    buttons.add(Look.button(new JButton(), label, () -> submit(task)));
  }

  /** A button with its meaning beside it, in a list of alternatives. */
  void option(String label, String detail, Runnable task) {
    var link = Look.link(label, () ->
      submit(() -> {
        task.run();
        close();
      })
    );
    var meaning = Prose.dim(detail);
    meaning.setBorder(Look.padding(0, 4));
    inputs.add(link);
    add(detail.isEmpty() ? new Column(0, link).card() : new Column(2, link, meaning).card());
  }

  void close() {
    SwingUtilities.invokeLater(() -> closer.accept(this));
  }

  void focus() {
    if (!inputs.isEmpty()) inputs.get(0).requestFocusInWindow();
  }

  Form finished() {
    var row = across(8, buttons.toArray(Component[]::new));
    var cancel = Look.button(new JButton(), "Cancel", this::close);
    row.add(cancel);
    inputs.add(cancel);
    add(failure);
    add(row);
    if (!buttons.isEmpty()) List.of("control ENTER", "meta ENTER").forEach(key ->
      Look.onKey(this, key, buttons.get(0)::doClick)
    );
    return this;
  }

  private void submit(Runnable task) {
    if (isBusy) return;
    isBusy = true;
    readers.forEach(Runnable::run);
    buttons.forEach(button -> button.setEnabled(false));
    failure.replace();
    jolli.run(task, problem -> {
      isBusy = false;
      buttons.forEach(button -> button.setEnabled(true));
      jolli.refresh();
      if (problem == null) return;
      failure.replace(notice(problem.getMessage(), Look.RED));
      if (!isShowing()) jolli.report(problem);
      SwingUtilities.invokeLater(() -> scrollRectToVisible(new Rectangle(0, getHeight() - 1, 1, 1)));
    });
  }

  private <T> Supplier<T> input(String label, JComponent input, JComponent shown, Supplier<T> value) {
    var caption = Look.label(label, Look.TEXT);
    caption.setLabelFor(input);
    var both = new Column(4, caption, shown);
    Look.onFocus(input, () -> both.scrollRectToVisible(new Rectangle(both.getSize())));
    add(both);
    return reading(input, value);
  }

  private <T> Supplier<T> reading(JComponent input, Supplier<T> value) {
    var entered = new AtomicReference<T>();
    readers.add(() -> entered.set(value.get()));
    inputs.add(input);
    return entered::get;
  }
}
