package jolli.core;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.swing.SwingUtilities;
import jolli.core.Protocol.EditRequest;
import jolli.core.Protocol.Editable;
import jolli.core.Protocol.EditableTopic;
import jolli.core.Protocol.Passage;
import jolli.core.Protocol.TopicEdit;

/** Correcting and forgetting a memory. An edit names the revision that it started from, so it overwrites no other. */
final class Editing {

  private Editing() {}

  static void recap(Jolli jolli, Form form, Editable memory) {
    var recap = form.area("Recap", memory.recap(), 5);
    form.button("Save", () -> jolli.warn(jolli.call(change(memory).recap(recap.get())).warnings()));
  }

  /** With `at` below zero, a new topic. */
  static void topic(Jolli jolli, Form form, Editable memory, int at) {
    var old = at < 0 ? null : memory.topics().get(at);
    Integer number = old == null ? null : old.number();
    var title = form.line("Title", value(old, EditableTopic::title), false);
    var trigger = form.area("Why", value(old, EditableTopic::trigger), 3);
    var decisions = form.area("Decisions", value(old, EditableTopic::decisions), 6);
    var response = form.area("Implementation", value(old, EditableTopic::response), 3);
    var todo = form.area("Follow-ups", value(old, EditableTopic::todo), 2);
    String kind = value(old, EditableTopic::category);
    var category = form.choice(
      "Category",
      Stream.concat(Stream.of(kind), memory.categories().stream()).distinct().toList(),
      kind
    );
    var quoted = new LinkedHashMap<Passage, Supplier<Boolean>>();
    var passages =
      old == null
        ? List.<Passage>of()
        : old
            .passages()
            .stream()
            .filter(one -> !one.text().isEmpty())
            .toList();
    if (!passages.isEmpty()) form.add(Prose.dim("A ticked passage is stored in the memory, and so shared with it."));
    for (var one : passages) {
      quoted.put(one, form.tick("Quote passage " + one.number(), one.quoted()));
      form.add(new Column(0, Prose.dim(one.text())).striped(Look.LINE));
    }
    form.button("Save", () -> {
      var quote = new ArrayList<Integer>();
      var unquote = new ArrayList<Integer>();
      quoted.forEach((one, isOn) -> {
        if (isOn.get() != one.quoted()) (one.quoted() ? unquote : quote).add(one.number());
      });
      save(
        jolli,
        memory,
        new TopicEdit()
          .number(number)
          .title(title.get())
          .trigger(trigger.get())
          .decisions(decisions.get())
          .response(response.get())
          .todo(todo.get())
          .category(category.get().equals(kind) ? null : category.get())
          .quote(quote)
          .unquote(unquote)
      );
    });
    if (old != null) form.button("Remove Topic", () ->
      save(jolli, memory, new TopicEdit().number(number).remove(true))
    );
  }

  static void forget(Jolli jolli, String commit, Column page) {
    var plan = jolli.call(Protocol.forget(commit));
    var affected = plan
      .memories()
      .stream()
      .map(one -> Look.start(one.commitHash(), 8) + " " + one.subject());
    jolli.confirm(plan.question(), Stream.concat(affected, plan.remains().stream()).toList(), "Forget", () -> {
      jolli.tell(jolli.work("Forgetting", Protocol.forget(plan.commitHash()).yes(true)).message());
      SwingUtilities.invokeLater(() -> jolli.shared.pages.close(page));
    });
  }

  private static String value(EditableTopic topic, Function<EditableTopic, String> field) {
    return topic == null ? "" : field.apply(topic);
  }

  private static void save(Jolli jolli, Editable memory, TopicEdit edit) {
    jolli.warn(jolli.call(change(memory).topics(List.of(edit))).warnings());
  }

  private static EditRequest change(Editable memory) {
    return Protocol.edit(memory.commitHash()).revision(memory.revision());
  }
}
