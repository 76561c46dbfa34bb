package jolli.core;

import java.nio.file.Path;
import java.util.Map;

/** All that the core needs from an IDE. Any thread may call it. Every text is plain, and may be a teammate's. */
public interface Host {
  void tell(String text, boolean isProblem);

  /** A message with one button. */
  void offer(String text, String label, Runnable action);

  /** Brings {@link Jolli#pages} into view. */
  void showPages(boolean takeFocus);

  void showDiff(String title, String file, String before, String after);

  void open(Path file);

  void browse(String url);

  /** Returns once unsaved edits are on disk. Never called on the UI thread. */
  void saveFiles();

  /** That of the person's shell, which a desktop launcher does not pass on. */
  Map<String, String> environment();

  /** Git runs what a repository's own settings name, so no server starts for a project that is not trusted. */
  boolean isTrusted();

  /** Empty if unset. No project may supply it. */
  String serverPath();

  void setServerPath(String path);

  /** Where the plugin may install a server. */
  Path dataFolder();
}
