package jolli.core;

import static javax.swing.SwingUtilities.invokeLater;

import java.awt.Dimension;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.swing.JProgressBar;

/** The long work that is running, each with a way to cancel it. */
final class Progress extends Column {

  Progress() {
    super(0);
  }

  /** Shows `job` until it is done. The result takes news of it, from any thread. */
  Consumer<String> add(String title, CompletableFuture<?> job) {
    var news = new CompletableFuture<Consumer<String>>();
    invokeLater(() -> {
      var label = Look.label(title + "…", Look.TEXT);
      var bar = new JProgressBar();
      bar.setIndeterminate(true);
      bar.setPreferredSize(new Dimension(0, 6));
      var line = new Column(4, ending(label, Look.link("Stop", () -> job.cancel(false))), bar);
      line.setBorder(Look.padding(6, 10));
      add(line);
      revalidate();
      news.complete(message -> label.setText(message.startsWith(title) ? message : title + ": " + message));
      job.whenComplete((result, error) ->
        invokeLater(() -> {
          remove(line);
          revalidate();
          repaint();
        })
      );
    });
    return message -> invokeLater(() -> news.join().accept(message));
  }
}
