package jolli.core;

import java.awt.event.HierarchyEvent;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.swing.JComponent;
import javax.swing.SwingUtilities;

/** Keeps a component current while it is on screen: one read at a time, and one more if anything changed meanwhile. */
final class Live<T> {

  private final Supplier<T> read;
  private final Consumer<T> draw;
  private final Consumer<Problem> fail;
  private boolean reading;
  private boolean behind;
  private Object drawn;

  Live(Jolli jolli, JComponent owner, Supplier<T> read, Consumer<T> draw, Consumer<Problem> fail) {
    this.read = read;
    this.draw = draw;
    this.fail = fail;
    Runnable listener = this::refresh;
    owner.addHierarchyListener(event -> {
      if ((event.getChangeFlags() & HierarchyEvent.SHOWING_CHANGED) == 0) return;
      if (!owner.isShowing()) jolli.shared.listeners.remove(listener);
      else if (jolli.shared.listeners.add(listener)) refresh();
    });
  }

  void refresh() {
    behind = reading;
    if (reading) return;
    reading = true;
    CompletableFuture.supplyAsync(read, Jolli.THREADS).whenComplete((value, error) ->
      SwingUtilities.invokeLater(() -> {
        reading = false;
        if (behind) refresh();
        Object now = error == null ? value : error.getMessage();
        if (now.equals(drawn)) return;
        drawn = now;
        if (error == null) draw.accept(value);
        else fail.accept(
          Problem.of(error.getCause() instanceof RuntimeException cause ? cause : new RuntimeException(error))
        );
      })
    );
  }
}
