import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import java.awt.*;
import java.awt.datatransfer.*;
import java.awt.event.*;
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

/** Stands in for the IDE: a window with the real panels, and a mouse and keyboard that obey a JSON array a line. */
final class Desk implements Host {

  private record Thing(String kind, String name, String text, boolean enabled, boolean isHtml) {}

  private record Placed(Thing thing, JComponent owner, Rectangle area) {}

  private final List<String> said = new CopyOnWriteArrayList<>();
  private final Robot robot = new Robot();
  private final JFrame frame = new JFrame();
  private volatile String serverPath = "";
  private volatile boolean isTrusted;
  private Jolli jolli;

  private Desk() throws AWTException {}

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
      case "keys" -> holding(words[1], () -> {});
      case "paste" -> {
        clipboard().setContents(new StringSelection(words[1]), null);
        holding("CONTROL A", () -> {});
        holding(words[1].isEmpty() ? "DELETE" : "CONTROL V", () -> {});
      }
      case "shoot" -> ImageIO.write(robot.createScreenCapture(frame.getBounds()), "png", new File(words[1]));
      case "click" -> {
        return click(words[1], words[2], words[3], words[4]);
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

  /** At the middle, or `x` from the left. False if there is no such thing yet. */
  private boolean click(String kind, String name, String x, String keys) throws Exception {
    Callable<Point> aim = () -> {
      var found = things()
        .stream()
        .filter(one -> one.thing().kind().equals(kind) && one.thing().enabled())
        .filter(one -> kind.equals("button") ? one.thing().name().equals(name) : one.thing().name().contains(name))
        .findFirst();
      if (found.isEmpty()) return null;
      var area = found.get().area();
      var parent = (JComponent) found.get().owner().getParent(); // A text field would only scroll its own text.
      parent.scrollRectToVisible(SwingUtilities.convertRectangle(found.get().owner(), area, parent));
      var point = new Point(area.x + (x.isEmpty() ? area.width / 2 : Integer.parseInt(x)), (int) area.getCenterY());
      SwingUtilities.convertPointToScreen(point, found.get().owner());
      return point;
    };
    var point = onScreen(aim);
    if (point == null) return false;
    robot.mouseMove(point.x, point.y);
    robot.delay(250); // It must stand still, and two clicks must not count as a double one.
    if (!point.equals(onScreen(aim))) return false;
    int button = keys.equals("right") ? InputEvent.BUTTON3_DOWN_MASK : InputEvent.BUTTON1_DOWN_MASK;
    holding(keys.equals("right") ? "" : keys, () -> {
      robot.mousePress(button);
      robot.mouseRelease(button);
    });
    return true;
  }

  private void holding(String keys, Runnable meanwhile) throws Exception {
    var codes = new ArrayList<Integer>();
    for (String key : keys.split(" ")) if (!key.isEmpty()) codes.add(KeyEvent.class.getField("VK_" + key).getInt(null));
    codes.forEach(robot::keyPress);
    meanwhile.run();
    Collections.reverse(codes);
    codes.forEach(robot::keyRelease);
    robot.delay(80);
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
