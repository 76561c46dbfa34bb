package jolli.core;

import java.awt.Color;
import java.awt.Component;
import java.awt.Font;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.SwingUtilities;
import jolli.core.Protocol.Editable;
import jolli.core.Protocol.MemoryPage;
import jolli.core.Protocol.PageRow;
import jolli.core.Protocol.Part;
import jolli.core.Protocol.PushState;
import jolli.core.Protocol.Quote;
import jolli.core.Protocol.TopicCard;

/** One memory, as the server lays it out. */
final class MemoryView {

  private static final Map<String, Color> TONES = Map.of("trigger", Look.GREEN, "decisions", Look.PURPLE);

  private record State(MemoryPage page, PushState push) {}

  private final Jolli jolli;
  private final Column view;
  private final String commit;
  private final String repo;
  private final Map<String, Boolean> folds = new HashMap<>();
  private State state;
  /** While a form is open the page is not drawn again, which would lose what was typed. */
  private int openForms;

  static void open(Jolli jolli, String commit, String repo) {
    jolli.show(view -> new MemoryView(jolli, view, commit, repo));
  }

  private MemoryView(Jolli jolli, Column view, String commit, String repo) {
    this.jolli = jolli;
    this.view = view;
    this.commit = commit;
    this.repo = repo;
    new Live<>(
      jolli,
      view,
      this::read,
      now -> {
        state = now;
        draw();
      },
      problem -> {
        if (openForms == 0) view.replace(Column.notice(problem.getMessage(), Look.RED));
      }
    );
  }

  private State read() {
    var page = jolli.call(Protocol.memoryPage().commit(commit).repo(repo));
    return new State(page, page.actions().contains("share") ? jolli.call(Protocol.pushState(commit)) : null);
  }

  private void draw() {
    if (openForms > 0) return;
    var page = state.page();
    view.replace(
      new Column(4, Prose.heading(page.title(), 1.5f), Prose.dim(String.join(" · ", page.facts()))),
      actions()
    );
    view.notices(page.notices());
    var recap = new Column(0);
    var words = page.recap().isEmpty() ? Prose.dim("No recap.") : Prose.markdown(page.recap());
    recap.add(editable(words, "Edit the recap", recap, (form, memory) -> Editing.recap(jolli, form, memory)));
    view.add(recap);
    for (int at = 0; at < page.topics().size(); at++) view.add(topic(page.topics().get(at), at));
    if (page.actions().contains("edit")) {
      var slot = new Column(0);
      slot.add(
        Column.across(
          0,
          Look.link("Add a Topic", () -> edit(slot, (form, memory) -> Editing.topic(jolli, form, memory, -1)))
        )
      );
      view.add(slot);
    }
    for (var section : page.sections()) {
      var rows = new Column(2, Prose.heading(section.title(), 1));
      section.rows().forEach(row -> rows.add(row(section.title() + rows.getComponentCount(), row)));
      view.add(rows);
    }
    view.add(Prose.dim(page.footer()));
  }

  private Column actions() {
    var bar = Column.across(6);
    for (String action : state.page().actions()) {
      switch (action) {
        case "regenerate" -> bar.add(
          button("Regenerate", () -> jolli.work("Writing the memory again", Protocol.regenerate().commit(commit)))
        );
        case "share" -> bar.add(button(state.push().label(), () -> Sharing.share(jolli, commit)));
        case "export" -> bar.add(button("Export", () -> Reading.export(jolli, commit)));
        case "forget" -> bar.add(button("Forget…", () -> Editing.forget(jolli, commit, view)));
        default -> {
        }
      }
    }
    return bar;
  }

  private Column topic(TopicCard topic, int at) {
    var card = new Column(6).card();
    var title = new Column(2, Prose.heading(topic.title(), 1.12f));
    if (!topic.tags().isEmpty()) title.add(Prose.dim(String.join(" · ", topic.tags())));
    card.add(editable(title, "Edit " + topic.title(), card, (form, memory) -> Editing.topic(jolli, form, memory, at)));
    for (Part part : topic.parts()) {
      var head = Look.link(part.label(), () -> {});
      head.setFont(Look.font().deriveFont(Font.BOLD));
      head.setForeground(TONES.getOrDefault(part.field(), Look.DIM));
      card.add(fold(at + part.field(), head, "", part.open(), () -> words(part.markdown(), part.quotes())));
    }
    return card;
  }

  private Component row(String key, PageRow row) {
    if (!row.markdown().isEmpty() || !row.quotes().isEmpty()) {
      return fold(key, Look.link(row.label(), () -> {}), row.detail(), false, () ->
        words(row.markdown(), row.quotes())
      );
    }
    var detail = Look.label(row.detail(), Look.DIM);
    if ((row.commit() + row.file() + row.url()).isEmpty()) return Column.across(
      6,
      Look.label(row.label(), Look.TEXT),
      detail
    );
    var link = Look.link(row.label(), () -> jolli.run(() -> follow(row)));
    link.setIcon((row.commit().isEmpty() ? Glyph.PAGE : Glyph.DOT).in(Look.DIM));
    return Column.across(6, link, detail);
  }

  private void follow(PageRow row) {
    if (!row.commit().isEmpty()) {
      open(jolli, row.commit(), repo);
    } else if (!row.file().isEmpty()) {
      var sides = jolli.call(Protocol.fileDiff(commit, row.file()));
      jolli.host.showDiff(sides.title(), row.file(), sides.before(), sides.after());
    } else {
      jolli.browse(row.url());
    }
  }

  /** What is folded is not built, as a conversation can be long. */
  private Column fold(String key, JButton head, String detail, boolean startsOpen, Supplier<Column> content) {
    var body = new Column(0);
    body.setBorder(BorderFactory.createEmptyBorder(0, 24, 0, 0));
    Runnable draw = () -> {
      boolean isOpen = folds.computeIfAbsent(key, unset -> startsOpen);
      head.setIcon((isOpen ? Glyph.UNFOLDED : Glyph.FOLDED).in(Look.DIM));
      if (isOpen) body.replace(content.get());
      else body.replace();
    };
    head.addActionListener(event -> {
      folds.put(key, !folds.get(key));
      draw.run();
    });
    draw.run();
    return new Column(2, Column.across(6, head, Look.label(detail, Look.DIM)), body);
  }

  private static Column words(String markdown, List<Quote> quotes) {
    var words = new Column(8);
    if (!markdown.isEmpty()) words.add(Prose.markdown(markdown));
    quotes.forEach(quote ->
      words.add(new Column(0, Prose.dim(quote.speaker() + ": " + quote.text())).striped(Look.LINE))
    );
    return words;
  }

  private Component editable(Component content, String name, Column slot, BiConsumer<Form, Editable> fill) {
    if (!state.page().actions().contains("edit")) return content;
    var link = Look.link("Edit", () -> edit(slot, fill));
    link.getAccessibleContext().setAccessibleName(name);
    return Column.ending(content, link);
  }

  /** Puts a form in place of what `slot` shows. */
  private void edit(Column slot, BiConsumer<Form, Editable> fill) {
    jolli.run(() -> {
      var memory = jolli.call(Protocol.edit(commit));
      SwingUtilities.invokeLater(() -> {
        var shown = slot.getComponents();
        if (!slot.isShowing() || shown[0] instanceof Form) return;
        var form = new Form(jolli, closed -> {
          if (closed.getParent() != slot) return;
          slot.replace(shown);
          openForms--;
          draw();
        });
        fill.accept(form, memory);
        openForms++;
        slot.replace(form.finished());
        form.focus();
      });
    });
  }

  private JButton button(String label, Runnable task) {
    return Look.button(new JButton(), label, () -> jolli.run(task));
  }
}
