package jolli.core;

import static javax.swing.SwingUtilities.invokeLater;

import com.google.gson.JsonElement;
import java.awt.Toolkit;
import java.awt.datatransfer.StringSelection;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import javax.swing.JComponent;
import javax.swing.SwingUtilities;

/** One project's server, seen from one folder. A task is plain blocking code, which never runs on the UI thread. */
public final class Jolli {

  static final Executor THREADS = Executors.newCachedThreadPool(task -> {
    var thread = new Thread(task, "Jolli");
    thread.setDaemon(true);
    return thread;
  });

  final Host host;
  final Path folder;
  final Shared shared;

  static final class Shared {

    final Set<Runnable> listeners = new CopyOnWriteArraySet<>();
    final Pages pages = new Pages();
    final Progress progress = new Progress();
    Launcher launcher;
    WorkingMemory working;
  }

  /** Call it on the UI thread. The server starts when it is first needed. */
  public Jolli(Host host, Path folder) {
    this(host, folder, new Shared());
    shared.launcher = new Launcher(host, folder, this::refresh);
    shared.working = new WorkingMemory(this);
  }

  private Jolli(Host host, Path folder, Shared shared) {
    this.host = host;
    this.folder = folder;
    this.shared = shared;
  }

  public JComponent sidebar() {
    return new Sidebar(this);
  }

  /** Where memories and forms are shown. */
  public JComponent pages() {
    return shared.pages;
  }

  /** Whatever is on screen reads its data again. */
  public void refresh() {
    invokeLater(() -> shared.listeners.forEach(Runnable::run));
  }

  public void restart() {
    run(() -> shared.launcher.stop(false));
  }

  public void close() {
    THREADS.execute(() -> shared.launcher.stop(true));
  }

  /** Lines count from 1. `unsaved` is the editor's text, or null if the file has it. */
  public void why(Path file, int line, int endLine, String unsaved) {
    run(() -> Reading.why(new Jolli(host, file.getParent(), shared), file, line, endLine, unsaved));
  }

  /** The text, or with null the whole file. */
  public void addNote(Path file, String text) {
    run(() -> {
      host.saveFiles();
      var note = call(text == null ? Protocol.addNote().file(file.toString()) : Protocol.addNote().text(text));
      tell("Added to the working memory: " + note.title());
    });
  }

  public void commit() {
    run(() -> Shipping.commit(this, false));
  }

  /** For the places that read any text as HTML: an IDE's notifications and tooltips. */
  public static String escaped(String text) {
    return text.strip().replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\n", "<br>");
  }

  /** For a task that may change something. */
  void run(Runnable task) {
    run(task, problem -> {
      report(problem);
      refresh();
    });
  }

  void report(Problem problem) {
    if (problem != null && problem.code != Protocol.CANCELLED) host.tell(problem.getMessage(), true);
  }

  /** Afterwards `then` runs on the UI thread, with null for success. */
  void run(Runnable task, Consumer<Problem> then) {
    THREADS.execute(() -> {
      try {
        task.run();
        invokeLater(() -> then.accept(null));
      } catch (RuntimeException error) {
        invokeLater(() -> then.accept(Problem.of(error)));
      }
    });
  }

  <R> R call(Request<R> request) {
    return call(request, new CompletableFuture<>(), message -> {});
  }

  /** A call that shows its progress, and can be cancelled. */
  <R> R work(String title, Request<R> request) {
    var answer = new CompletableFuture<JsonElement>();
    return call(request, answer, shared.progress.add(title, answer));
  }

  private <R> R call(Request<R> request, CompletableFuture<JsonElement> answer, Consumer<String> progress) {
    try {
      if (SwingUtilities.isEventDispatchThread()) throw new IllegalStateException(request.method + " on the UI thread");
      request.put("cwd", folder.toString());
      shared.launcher.connection().request(request.method, request.params, answer, progress);
      return Connection.GSON.fromJson(answer.join(), request.result);
    } catch (CancellationException cancelled) {
      throw Problem.cancelled();
    } catch (CompletionException failed) {
      throw (Problem) failed.getCause();
    } finally {
      answer.complete(null);
    }
  }

  /** Opens a page, which `fill` builds on the UI thread. */
  void show(Consumer<Column> fill) {
    invokeLater(() -> {
      var page = new Column(12);
      fill.accept(page);
      shared.pages.push(page, false);
      host.showPages(false);
    });
  }

  /** Opens a form, which `fill` builds on the UI thread. */
  void ask(String title, Consumer<Form> fill) {
    invokeLater(() -> {
      var form = new Form(this, shared.pages::close);
      form.add(Prose.heading(title, 1.4f));
      fill.accept(form);
      shared.pages.push(form.finished(), true);
      host.showPages(true);
    });
  }

  void confirm(String question, List<String> details, String button, Runnable task) {
    ask(button, form -> {
      form.add(Prose.plain(question));
      form.list(details);
      form.button(button, task);
    });
  }

  void tell(String text) {
    if (!text.isBlank()) host.tell(text, false);
  }

  void warn(List<String> texts) {
    texts
      .stream()
      .filter(text -> !text.isBlank())
      .forEach(text -> host.tell(text, true));
  }

  /** Other schemes can start programs. */
  void browse(String url) {
    if (url.matches("(?s)https?://.*")) host.browse(url);
  }

  static void copy(String text) {
    Toolkit.getDefaultToolkit().getSystemClipboard().setContents(new StringSelection(text), null);
  }
}
