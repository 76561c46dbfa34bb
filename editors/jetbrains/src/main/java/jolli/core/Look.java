package jolli.core;

import java.awt.Color;
import java.awt.Cursor;
import java.awt.Font;
import java.awt.Graphics;
import java.awt.Graphics2D;
import java.awt.Rectangle;
import java.awt.RenderingHints;
import java.awt.event.ActionEvent;
import java.awt.event.FocusAdapter;
import java.awt.event.FocusEvent;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.swing.AbstractAction;
import javax.swing.AbstractButton;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.KeyStroke;
import javax.swing.UIManager;
import javax.swing.border.Border;
import javax.swing.plaf.basic.BasicButtonUI;

/** Colours that follow the theme, and the small parts. Swing obeys text that starts with an html tag; these do not. */
final class Look {

  static final Color TEXT = live(() -> UIManager.getColor("Label.foreground"));
  static final Color GROUND = live(() -> UIManager.getColor("Panel.background"));
  static final Color DIM = tint(TEXT, .7);
  static final Color LINE = tint(TEXT, .16);
  static final Color LINK = themed(0x2563c9, 0x7fb0f8);
  static final Color PURPLE = themed(0x7048d6, 0xb9a0f7);
  static final Color GREEN = themed(0x1f7f3f, 0x7cc488);
  static final Color AMBER = themed(0x9a6700, 0xe5b95c);
  static final Color RED = themed(0xc7222d, 0xf28b8b);

  private Look() {}

  static Color tint(Color color, double share) {
    return live(() ->
      new Color(
        (int) (color.getRed() * share + GROUND.getRed() * (1 - share)),
        (int) (color.getGreen() * share + GROUND.getGreen() * (1 - share)),
        (int) (color.getBlue() * share + GROUND.getBlue() * (1 - share))
      )
    );
  }

  static Font font() {
    return UIManager.getFont("Label.font").deriveFont(Font.PLAIN);
  }

  static Border padding(int vertical, int horizontal) {
    return BorderFactory.createEmptyBorder(vertical, horizontal, vertical, horizontal);
  }

  static Graphics2D smooth(Graphics graphics) {
    var copy = (Graphics2D) graphics.create();
    copy.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
    return copy;
  }

  static JLabel label(String text, Color color) {
    var label = inert(new JLabel());
    label.setText(text);
    label.setForeground(color);
    return label;
  }

  static <B extends AbstractButton> B button(B button, String text, Runnable action) {
    inert(button).setText(text);
    button.addActionListener(event -> action.run());
    onFocus(button, () -> button.scrollRectToVisible(new Rectangle(button.getSize())));
    return button;
  }

  static JButton link(String text, Runnable action) {
    var link = button(
      new JButton() {
        @Override
        public void updateUI() {
          setUI(new BasicButtonUI());
        }

        @Override
        protected void paintComponent(Graphics graphics) {
          var canvas = smooth(graphics);
          canvas.setColor(LINE);
          if (hasFocus() || getModel().isRollover()) canvas.fillRoundRect(0, 0, getWidth(), getHeight(), 6, 6);
          canvas.dispose();
          super.paintComponent(graphics);
        }
      },
      text,
      action
    );
    link.setOpaque(false);
    link.setRolloverEnabled(true);
    link.setForeground(LINK);
    link.setFont(font());
    link.setBorder(padding(2, 4));
    link.setHorizontalAlignment(JButton.LEFT);
    link.setCursor(Cursor.getPredefinedCursor(Cursor.HAND_CURSOR));
    onKey(link, "ENTER", link::doClick);
    return link;
  }

  static <C extends JComponent> C inert(C component) {
    component.putClientProperty("html.disable", true);
    return component;
  }

  static void onFocus(JComponent component, Runnable action) {
    component.addFocusListener(
      new FocusAdapter() {
        @Override
        public void focusGained(FocusEvent event) {
          action.run();
        }
      }
    );
  }

  static void onKey(JComponent component, String key, Runnable action) {
    for (int when : new int[] { JComponent.WHEN_FOCUSED, JComponent.WHEN_ANCESTOR_OF_FOCUSED_COMPONENT }) {
      component.getInputMap(when).put(KeyStroke.getKeyStroke(key), key);
    }
    component.getActionMap().put(
      key,
      new AbstractAction() {
        @Override
        public void actionPerformed(ActionEvent event) {
          action.run();
        }
      }
    );
  }

  static String joined(String... parts) {
    return Stream.of(parts)
      .filter(part -> part != null && !part.isEmpty())
      .collect(Collectors.joining(" · "));
  }

  static String start(String text, int length) {
    return text.substring(0, Math.min(length, text.length()));
  }

  private static Color themed(int light, int dark) {
    return live(() -> new Color(GROUND.getGreen() < 128 ? dark : light));
  }

  private static Color live(Supplier<Color> now) {
    return new Color(0) {
      @Override
      public int getRGB() {
        return now.get().getRGB();
      }
    };
  }
}
