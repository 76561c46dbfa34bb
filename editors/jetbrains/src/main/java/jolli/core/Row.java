package jolli.core;

import java.awt.Color;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A line of a {@link Tree}. Its functions run off the UI thread. */
final class Row {

  /** Unique among its siblings. It keeps the selection and the folds through a refresh. */
  final String id;
  final String label;
  final Map<String, Runnable> menu = new LinkedHashMap<>();
  String detail = "";
  Glyph glyph;
  Color color = Look.DIM;
  Runnable open;
  boolean checked;
  Consumer<Boolean> check;
  Supplier<List<Row>> children;
  boolean unfolded;

  Row(String id, String label) {
    this.id = id;
    this.label = Look.start(label.lines().findFirst().orElse(""), 300);
  }

  Row detail(String text) {
    detail = Look.start(text.replace('\n', ' '), 300);
    return this;
  }

  Row icon(Glyph shape, Color tone) {
    glyph = shape;
    color = tone;
    return this;
  }

  Row opens(Runnable task) {
    open = task;
    return this;
  }

  Row box(boolean isOn, Consumer<Boolean> change) {
    checked = isOn;
    check = change;
    return this;
  }

  Row holds(boolean startsOpen, Supplier<List<Row>> rows) {
    unfolded = startsOpen;
    children = rows;
    return this;
  }

  Row offers(String name, Runnable task) {
    menu.put(name, task);
    return this;
  }
}
