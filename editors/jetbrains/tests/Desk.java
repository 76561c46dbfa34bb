import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import java.awt.*;
import java.awt.datatransfer.*;
import java.awt.event.*;
import java.awt.image.BufferedImage;
import java.io.*;
import java.nio.file.Path;
import java.util.*;
import java.util.List;
import java.util.concurrent.*;
import javax.imageio.ImageIO;
import javax.swing.*;
import javax.swing.plaf.ColorUIResource;
import javax.swing.plaf.FontUIResource;
import javax.swing.plaf.metal.*;
import javax.swing.text.JTextComponent;
import jolli.core.Host;
import jolli.core.Jolli;

/**
 * Stands in for the IDE: a window with the real panels, and a mouse and keyboard that obey a JSON array a line. Each
 * aims and acts in one turn of the UI thread, so that nothing can move in between, and is false if it cannot act yet.
 */
final class Desk implements Host {

  private record Thing(String kind, String name, String text, boolean enabled, boolean isHtml) {}

  private record Placed(Thing thing, JComponent owner, Rectangle area) {}

  private final List<String> said = new CopyOnWriteArrayList<>();
  private final JFrame frame = new JFrame();
  private volatile String serverPath = "";
  private volatile boolean isTrusted;
  private Jolli jolli;

  public static void main(String[] arguments) throws Exception {
    var desk = new Desk();
    var gson = new Gson();
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
      error.printStackTrace();
      desk.said.add("bug " + error);
    });
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(gson.toJson(desk.obey(gson.fromJson(line, String[].class))));
    }
    System.exit(0);
  }

  private Object obey(String[] words) throws Exception {
    switch (words[0]) {
      case "open" -> onScreen(() -> project(Path.of(words[1])));
      case "theme" -> onScreen(() -> theme(words[1].equals("dark")));
      case "trust" -> isTrusted = true;
      case "path" -> serverPath = words[1];
      case "saved" -> jolli.refresh();
      case "why" -> jolli.why(Path.of(words[1]), Integer.parseInt(words[2]), Integer.parseInt(words[2]), null);
      case "note" -> jolli.addNote(Path.of(words[1]), null);
      case "keys" -> {
        return onScreen(() -> type(words[1]));
      }
      case "paste" -> {
        return onScreen(() -> paste(words[1], words[2]));
      }
      case "shoot" -> ImageIO.write(onScreen(this::picture), "png", new File(words[1]));
      case "click" -> {
        return onScreen(() -> click(words[1], words[2], words[3], words[4]));
      }
      case "look" -> {
        return onScreen(() -> things().stream().map(Placed::thing).toList());
      }
      case "inks" -> {
        return onScreen(() ->
          things()
            .stream()
            .map(Placed::owner)
            .filter(JTextPane.class::isInstance)
            .map(one -> {
              var text = ((JTextPane) one).getStyledDocument();
              return text.getForeground(text.getCharacterElement(0).getAttributes()).getGreen();
            })
            .toList()
        );
      }
      case "said" -> {
        return said;
      }
      case "clipboard" -> {
        return clipboard().getData(DataFlavor.stringFlavor);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return true;
  }

  private Object project(Path folder) {
    if (jolli != null) jolli.close();
    jolli = new Jolli(this, folder);
    var sidebar = jolli.sidebar();
    sidebar.setPreferredSize(new Dimension(380, 0));
    sidebar.setBorder(BorderFactory.createMatteBorder(0, 0, 0, 1, new Color(128, 128, 128, 70)));
    frame.getContentPane().removeAll();
    frame.add(sidebar, BorderLayout.WEST);
    frame.add(jolli.pages());
    frame.setSize(1200, 800);
    frame.setVisible(true);
    return true;
  }

  private Object theme(boolean isDark) throws Exception {
    var font = new FontUIResource("Inter", Font.PLAIN, 13);
    MetalLookAndFeel.setCurrentTheme(
      new DefaultMetalTheme() {
        @Override
        protected ColorUIResource getSecondary3() {
          return new ColorUIResource(0xf7f8fa);
        }

        @Override
        protected ColorUIResource getSecondary2() {
          return new ColorUIResource(0xdfe1e5);
        }

        @Override
        protected ColorUIResource getSecondary1() {
          return new ColorUIResource(0xc9ccd6);
        }
      }
    );
    UIManager.setLookAndFeel(isDark ? "com.bulenkov.darcula.DarculaLaf" : MetalLookAndFeel.class.getName());
    for (String part : "Label Button TextField TabbedPane CheckBox ComboBox MenuItem".split(" "))
      UIManager.put(part + ".font", font);
    SwingUtilities.updateComponentTreeUI(frame);
    return true;
  }

  private BufferedImage picture() {
    var picture = new BufferedImage(frame.getWidth(), frame.getHeight(), BufferedImage.TYPE_INT_RGB);
    frame.validate();
    frame.getRootPane().paint(picture.createGraphics());
    return picture;
  }

  /** At the middle, or `x` from the left. The window finds what is under the mouse, as it does for a real one. */
  private boolean click(String kind, String name, String x, String keys) {
    frame.validate();
    var found = things()
      .stream()
      .filter(one -> one.thing().kind().equals(kind) && one.thing().enabled())
      .filter(one -> kind.equals("button") ? one.thing().name().equals(name) : one.thing().name().contains(name))
      .findFirst();
    if (found.isEmpty()) return false;
    var owner = found.get().owner();
    var area = found.get().area();
    var parent = (JComponent) owner.getParent(); // A text field would only scroll its own text.
    parent.scrollRectToVisible(SwingUtilities.convertRectangle(owner, area, parent));
    var window = SwingUtilities.getWindowAncestor(owner);
    int left = area.x + (x.isEmpty() ? area.width / 2 : Integer.parseInt(x));
    var at = SwingUtilities.convertPoint(owner, left, (int) area.getCenterY(), window);
    var under = window.findComponentAt(at);
    if (under == null || !SwingUtilities.isDescendingFrom(under, owner)) return false;
    int button = keys.equals("right") ? MouseEvent.BUTTON3 : MouseEvent.BUTTON1;
    for (int id : new int[] { MouseEvent.MOUSE_PRESSED, MouseEvent.MOUSE_RELEASED }) {
      int down = held(keys) | (id == MouseEvent.MOUSE_PRESSED ? InputEvent.getMaskForButton(button) : 0);
      window.dispatchEvent(new MouseEvent(window, id, System.currentTimeMillis(), down, at.x, at.y, 1, false, button));
    }
    return true;
  }

  private boolean paste(String field, String text) {
    var focused = frame.getFocusOwner();
    if (!(focused instanceof JTextComponent)) return false;
    if (!focused.getAccessibleContext().getAccessibleName().contains(field)) return false;
    clipboard().setContents(new StringSelection(text), null);
    return type("control A") && type("control V");
  }

  private boolean type(String keys) {
    var focused = frame.getFocusOwner();
    if (focused == null) return false;
    int code = KeyStroke.getKeyStroke(keys).getKeyCode();
    for (int id : new int[] { KeyEvent.KEY_PRESSED, KeyEvent.KEY_RELEASED }) {
      var event = new KeyEvent(focused, id, System.currentTimeMillis(), held(keys), code, KeyEvent.CHAR_UNDEFINED);
      KeyboardFocusManager.getCurrentKeyboardFocusManager().redispatchEvent(focused, event);
    }
    return true;
  }

  private static int held(String keys) {
    return keys.startsWith("shift")
      ? InputEvent.SHIFT_DOWN_MASK
      : keys.startsWith("control")
        ? InputEvent.CTRL_DOWN_MASK
        : 0;
  }

  private List<Placed> things() {
    var found = new ArrayList<Placed>();
    for (var window : Window.getWindows()) collect(window, found);
    return found;
  }

  private static void collect(Component component, List<Placed> found) {
    if (!component.isShowing()) return;
    if (component instanceof JList<?> list) {
      rows(list, found);
    } else if (component instanceof JTabbedPane tabs) {
      for (int at = 0; at < tabs.getTabCount(); at++) {
        found.add(new Placed(new Thing("tab", tabs.getTitleAt(at), "", true, false), tabs, tabs.getBoundsAt(at)));
      }
    } else if (component instanceof JComponent one) {
      String text =
        one instanceof JTextComponent field ? field.getText() : one instanceof JLabel label ? label.getText() : "";
      String kind =
        one instanceof AbstractButton
          ? "button"
          : one instanceof JTextComponent field && field.isEditable()
            ? "field"
            : "text";
      String name = kind.equals("text") ? text : one.getAccessibleContext().getAccessibleName();
      var thing = new Thing(
        kind,
        name,
        one instanceof JPasswordField ? "(hidden)" : text,
        one.isEnabled(),
        isHtml(one)
      );
      if (name != null && !name.isEmpty()) found.add(new Placed(thing, one, new Rectangle(one.getSize())));
    }
    for (var child : ((Container) component).getComponents()) collect(child, found);
  }

  private static <T> void rows(JList<T> list, List<Placed> found) {
    for (int at = 0; at < list.getModel().getSize(); at++) {
      var cell = (JComponent) list
        .getCellRenderer()
        .getListCellRendererComponent(list, list.getModel().getElementAt(at), at, false, false);
      boolean isHtml = Arrays.stream(cell.getComponents()).anyMatch(part -> isHtml((JComponent) part));
      var thing = new Thing(
        "row",
        cell.getAccessibleContext().getAccessibleName(),
        cell.getToolTipText(),
        true,
        isHtml
      );
      found.add(new Placed(thing, list, list.getCellBounds(at, at)));
    }
  }

  private static boolean isHtml(JComponent one) {
    return (
      one.getClientProperty("html") != null ||
      (one instanceof JEditorPane pane && pane.getContentType().contains("html"))
    );
  }

  private static <T> T onScreen(Callable<T> work) throws Exception {
    var task = new FutureTask<>(work);
    SwingUtilities.invokeLater(task);
    return task.get();
  }

  private static Clipboard clipboard() {
    return Toolkit.getDefaultToolkit().getSystemClipboard();
  }

  @Override
  public void tell(String text, boolean isProblem) {
    said.add((isProblem ? "problem " : "told ") + text);
  }

  @Override
  public void offer(String text, String label, Runnable action) {
    said.add("told " + text);
  }

  @Override
  public void showPages(boolean takeFocus) {}

  @Override
  public void showDiff(String title, String file, String before, String after) {
    said.add("diff " + title + after);
  }

  @Override
  public void open(Path file) {
    said.add("open " + file);
  }

  @Override
  public void browse(String url) {
    said.add("browse " + url);
  }

  @Override
  public void saveFiles() {}

  @Override
  public Map<String, String> environment() {
    return System.getenv();
  }

  @Override
  public boolean isTrusted() {
    return isTrusted;
  }

  @Override
  public String serverPath() {
    return serverPath;
  }

  @Override
  public void setServerPath(String path) {
    serverPath = path;
  }

  @Override
  public Path dataFolder() {
    return Path.of(System.getenv("HOME"), "ide");
  }
}
