package jolli.core;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import jolli.core.Protocol.Change;
import jolli.core.Protocol.Pending;
import jolli.core.Protocol.PendingConversation;
import jolli.core.Protocol.PendingItem;

/** What the next commit, and its memory, will hold. */
final class WorkingMemory {

  private final Jolli jolli;
  /** The boxes that the person has changed. The rest follow the server: what is staged, or else everything. */
  final Map<String, Boolean> ticked = new ConcurrentHashMap<>();

  WorkingMemory(Jolli jolli) {
    this.jolli = jolli;
  }

  Tree.Content read(String root) {
    var pending = jolli.call(Protocol.pending());
    var files = jolli.call(Protocol.changes()).files();
    var context = Stream.of(
      pending.plans().stream().map(this::item),
      pending
        .notes()
        .stream()
        .map(note -> item(note).offers("Remove", () -> jolli.call(Protocol.removeNote(note.id())))),
      pending.references().stream().map(this::item)
    )
      .flatMap(rows -> rows)
      .toList();
    var rows = new ArrayList<Row>();
    group(rows, "Conversations", true, pending.conversations().stream().map(this::conversation).toList());
    group(rows, "Plans, notes and references", true, context);
    group(
      rows,
      "Files",
      true,
      files
        .stream()
        .map(one -> file(pending, root, one))
        .toList()
    );
    group(rows, "Other recent conversations", false, pending.candidates().stream().map(this::conversation).toList());
    return new Tree.Content(
      rows,
      ((rows.isEmpty() ? pending.headline() : "") + "\n" + String.join("\n", pending.problems())).strip()
    );
  }

  /** The paths to commit, or null for exactly what is staged, parts of files included. */
  List<String> checkedFiles() {
    var pending = jolli.call(Protocol.pending());
    var files = jolli.call(Protocol.changes()).files();
    boolean asStaged = files.stream().allMatch(one -> isChecked(pending, one) == one.staged());
    if (pending.changes().equals("staged") && asStaged) return null;
    return files
      .stream()
      .filter(one -> isChecked(pending, one))
      .map(Change::path)
      .toList();
  }

  void addNote() {
    jolli.ask("Add a note", form -> {
      var text = form.area("A note for the next commit's memory", "", 6);
      var pinned = form.tick("Pin it, to go with every commit", false);
      form.button("Add", () -> jolli.call(Protocol.addNote().text(text.get()).pinned(pinned.get())));
    });
  }

  private boolean isChecked(Pending pending, Change one) {
    return ticked.getOrDefault(one.path(), one.staged() || !pending.changes().equals("staged"));
  }

  private static void group(List<Row> into, String name, boolean startsOpen, List<Row> rows) {
    if (!rows.isEmpty()) into.add(new Row(name, name).detail("" + rows.size()).holds(startsOpen, () -> rows));
  }

  private Row choice(String id, String title, String state) {
    return new Row(id, title).box(state.equals("included"), isOn ->
      jolli.call(isOn ? Protocol.pullIn(List.of(id)) : Protocol.leaveOut(List.of(id)))
    );
  }

  private Row conversation(PendingConversation one) {
    return choice(one.id(), one.title(), one.state())
      .detail(one.agentTitle())
      .icon(Glyph.CHAT, Look.DIM)
      .holds(false, () ->
        one
          .turns()
          .stream()
          .map(turn -> choice(turn.id(), turn.title(), turn.state()).detail(turn.why()))
          .toList()
      );
  }

  private Row item(PendingItem one) {
    var row = choice(one.id(), one.title(), one.state())
      .detail(one.why())
      .icon(one.pinned() ? Glyph.PIN : Glyph.PAGE, one.pinned() ? Look.PURPLE : Look.DIM)
      .opens(one.content().isEmpty() ? () -> jolli.browse(one.url()) : () -> Reading.markdown(jolli, one.content()));
    if (!one.canPin()) return row;
    return row.offers(one.pinned() ? "Unpin" : "Pin", () ->
      jolli.call(Protocol.pin(List.of(one.id())).pinned(!one.pinned()))
    );
  }

  private Row file(Pending pending, String root, Change one) {
    int slash = one.path().lastIndexOf('/');
    return new Row(one.path(), one.path().substring(slash + 1))
      .detail(Look.joined(one.path().substring(0, Math.max(0, slash)), one.status()))
      .box(isChecked(pending, one), isOn -> ticked.put(one.path(), isOn))
      .opens(() -> jolli.host.open(Path.of(root, one.path())));
  }
}
