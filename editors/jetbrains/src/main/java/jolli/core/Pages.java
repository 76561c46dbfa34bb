package jolli.core;

import java.awt.BorderLayout;
import java.util.ArrayList;
import java.util.List;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.SwingUtilities;

/** A stack of pages, of which the top one shows. A form stays in it, with what was typed, until it is closed. */
final class Pages extends JPanel {

  private static final int MOST = 20;

  private record Page(Column content, JComponent view, boolean isForm) {}

  private final List<Page> stack = new ArrayList<>();

  Pages() {
    super(new BorderLayout());
    // The IDE gives the focus to the whole tab.
    Look.onFocus(this, () -> {
      if (!stack.isEmpty() && stack.get(stack.size() - 1).content() instanceof Form form) form.focus();
    });
    draw();
  }

  void push(Column content, boolean isForm) {
    content.setBorder(Look.padding(14, 24));
    if (stack.size() >= MOST) stack
      .stream()
      .filter(page -> !page.isForm())
      .findFirst()
      .ifPresent(stack::remove);
    stack.add(new Page(content, Column.scrolling(content), isForm));
    draw();
  }

  void close(Column content) {
    if (stack.removeIf(page -> page.content() == content)) draw();
  }

  private void draw() {
    removeAll();
    if (stack.isEmpty()) {
      var empty = new Column(0, Prose.dim("Choose a commit in the Jolli tool window to read its memory."));
      empty.setBorder(Look.padding(24, 24));
      add(empty);
    } else {
      var top = stack.get(stack.size() - 1);
      add(top.view());
      if (stack.size() > 1 && !top.isForm()) {
        var back = Column.across(0, Look.link("‹ Back", () -> close(top.content())));
        back.setBorder(Look.padding(4, 20));
        add(back, BorderLayout.NORTH);
      }
      if (top.content() instanceof Form form) SwingUtilities.invokeLater(form::focus);
    }
    revalidate();
    repaint();
  }
}
