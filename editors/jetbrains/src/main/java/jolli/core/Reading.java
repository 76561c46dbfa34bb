package jolli.core;

import java.nio.file.Path;
import java.util.List;

/** Questions: why, recall and the wiki. */
final class Reading {

  private Reading() {}

  static void markdown(Jolli jolli, String text) {
    jolli.show(page -> page.add(Prose.markdown(text)));
  }

  static void why(Jolli jolli, Path file, int line, int endLine, String unsaved) {
    var why = jolli.work(
      "Looking for the reason",
      Protocol.why(file.toString()).line(line).endLine(endLine).text(unsaved)
    );
    if (why.reasons().isEmpty()) {
      jolli.tell(why.message());
      return;
    }
    jolli.show(page -> {
      page.add(Prose.heading(why.file() + ":" + line + (endLine > line ? "-" + endLine : ""), 1.4f));
      for (var reason : why.reasons()) {
        var topic = reason.topic();
        page.add(
          new Column(
            8,
            Prose.heading(topic.title(), 1.12f),
            Prose.dim(
              Look.joined(
                Look.start(reason.commitHash(), 8),
                reason.commitAuthor(),
                Look.start(reason.commitDate(), 10)
              )
            ),
            Prose.markdown(topic.trigger() + "\n\n" + topic.decisions()),
            Column.across(0, Look.link("Open the Memory", () -> MemoryView.open(jolli, reason.commitHash(), "")))
          ).card()
        );
      }
    });
  }

  static void recall(Jolli jolli, String branch) {
    var recalled = jolli.work("Recalling", Protocol.recallText().branch(branch));
    String text = recalled.markdown();
    if (recalled.isCatalog()) {
      markdown(jolli, text);
      return;
    }
    Jolli.copy(text);
    jolli.host.offer("Copied. Paste it into your agent's conversation.", "Show", () -> markdown(jolli, text));
  }

  static void recallAnother(Jolli jolli) {
    var branches = jolli.work("Listing branches", Protocol.branches()).branches();
    jolli.ask("Recall a branch", form -> {
      if (branches.isEmpty()) form.add(Prose.dim("No branch has memories yet."));
      branches.forEach(one -> form.option(one.branch(), one.state(), () -> recall(jolli, one.branch())));
    });
  }

  static void buildWiki(Jolli jolli) {
    var built = jolli.work("Building the wiki", Protocol.compile());
    jolli.tell(built.message());
    jolli.warn(List.of(built.notice()));
  }

  /** One memory, or with null all. */
  static void export(Jolli jolli, String commit) {
    var done = jolli.work("Exporting", Protocol.export().commit(commit));
    jolli.host.offer(done.message(), "Copy Path", () -> Jolli.copy(done.folder()));
  }
}
