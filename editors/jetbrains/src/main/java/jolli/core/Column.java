package jolli.core;

import java.awt.Color;
import java.awt.Component;
import java.awt.Dimension;
import java.awt.Graphics;
import java.awt.Rectangle;
import java.util.List;
import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import javax.swing.Scrollable;
import javax.swing.SwingUtilities;

/** Stacks its children at its own width. Swing's layouts cannot ask how tall wrapped text is at a width. */
class Column extends JPanel implements Scrollable {

  private static final int WIDEST = 820;

  final int gap;
  private Color fill;
  private Color stripe;
  private int asked;

  Column(int gap, Component... children) {
    super(null);
    this.gap = gap;
    setOpaque(false);
    for (var child : children) add(child);
  }

  /** Side by side, going on to another line when there is no room. */
  static Column across(int gap, Component... children) {
    return new Column(gap, children) {
      @Override
      int arrange(int left, int top, int width) {
        int x = 0;
        int y = 0;
        int tallest = 0;
        for (var child : getComponents()) tallest = Math.max(tallest, child.getPreferredSize().height);
        for (var child : getComponents()) {
          int wanted = Math.min(width, child.getPreferredSize().width);
          if (x > 0 && x + wanted > width) {
            x = 0;
            y += tallest + 2;
          }
          child.setBounds(left + x, top + y, wanted, tallest);
          x += wanted + gap;
        }
        return y + tallest;
      }
    };
  }

  /** `end` at the right, level with the first line of `main`. */
  static Column ending(Component main, Component end) {
    return new Column(8, main, end) {
      @Override
      int arrange(int left, int top, int width) {
        var size = end.getPreferredSize();
        int rest = Math.max(1, width - size.width - gap);
        int height = Math.max(size.height, heightOf(main, rest));
        main.setBounds(left, top, rest, height);
        end.setBounds(left + width - size.width, top, size.width, size.height);
        return height;
      }
    };
  }

  static Column notice(String text, Color color) {
    var notice = new Column(0, Prose.plain(text)).striped(color);
    notice.fill = Look.tint(color, .12);
    notice.setBorder(Look.padding(7, 12));
    return notice;
  }

  Column card() {
    fill = Look.tint(Look.TEXT, .045);
    setBorder(Look.padding(12, 14));
    return this;
  }

  Column striped(Color color) {
    stripe = color;
    setBorder(BorderFactory.createEmptyBorder(0, 10, 0, 0));
    return this;
  }

  void notices(List<String> texts) {
    texts.forEach(text -> add(notice(text, Look.AMBER)));
  }

  void replace(Component... children) {
    removeAll();
    for (var child : children) add(child);
    revalidate();
    repaint();
  }

  static JScrollPane scrolling(JComponent view) {
    var pane = new JScrollPane(view, JScrollPane.VERTICAL_SCROLLBAR_AS_NEEDED, JScrollPane.HORIZONTAL_SCROLLBAR_NEVER);
    pane.setBorder(Look.padding(0, 0));
    pane.getViewport().setBackground(Look.GROUND);
    return pane;
  }

  /** Places the children, and returns the height that they take. */
  int arrange(int left, int top, int width) {
    int y = 0;
    for (var child : getComponents()) {
      if (!child.isVisible()) continue;
      int height = heightOf(child, width);
      child.setBounds(left, top + y, width, height);
      if (height > 0) y += height + gap;
    }
    return Math.max(0, y - gap);
  }

  static int heightOf(Component child, int width) {
    if (child instanceof Column column) return column.heightAt(width);
    if (child instanceof Prose && child.getWidth() != width) child.setSize(width, Short.MAX_VALUE);
    return child.getPreferredSize().height;
  }

  private int heightAt(int width) {
    var edge = getInsets();
    int room = Math.max(1, width - edge.left - edge.right);
    int used = Math.min(room, WIDEST);
    return edge.top + arrange(edge.left + (room - used) / 2, edge.top, used) + edge.bottom;
  }

  @Override
  public void doLayout() {
    // A new width can change the height, which the parent has to hear of.
    if (heightAt(getWidth()) != getHeight() && !(getParent() instanceof Column) && asked != getWidth()) {
      SwingUtilities.invokeLater(this::revalidate);
    }
  }

  @Override
  public Dimension getPreferredSize() {
    asked = getWidth();
    return new Dimension(0, heightAt(asked > 0 ? asked : WIDEST));
  }

  @Override
  protected void paintComponent(Graphics graphics) {
    var canvas = Look.smooth(graphics);
    canvas.setColor(fill);
    if (fill != null) canvas.fillRoundRect(0, 0, getWidth(), getHeight(), 10, 10);
    canvas.setColor(stripe);
    if (stripe != null) canvas.fillRoundRect(0, 0, 2, getHeight(), 2, 2);
    canvas.dispose();
  }

  @Override
  public Dimension getPreferredScrollableViewportSize() {
    return getPreferredSize();
  }

  @Override
  public int getScrollableUnitIncrement(Rectangle visible, int orientation, int direction) {
    return 20;
  }

  @Override
  public int getScrollableBlockIncrement(Rectangle visible, int orientation, int direction) {
    return visible.height - 20;
  }

  @Override
  public boolean getScrollableTracksViewportWidth() {
    return true;
  }

  @Override
  public boolean getScrollableTracksViewportHeight() {
    return false;
  }
}
