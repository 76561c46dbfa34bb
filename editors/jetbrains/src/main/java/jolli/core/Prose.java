package jolli.core;

import java.awt.Color;
import java.awt.Font;
import java.util.regex.Pattern;
import javax.swing.JTextPane;
import javax.swing.text.AbstractDocument;
import javax.swing.text.AttributeSet;
import javax.swing.text.BadLocationException;
import javax.swing.text.DefaultCaret;
import javax.swing.text.LabelView;
import javax.swing.text.SimpleAttributeSet;
import javax.swing.text.StyleConstants;
import javax.swing.text.StyledEditorKit;
import javax.swing.text.ViewFactory;

/** Wrapped text that can be selected. It has no HTML engine, so markup, links and images in a memory stay words. */
final class Prose extends JTextPane {

  private static final int MOST_CHARACTERS = 200_000;
  private static final Pattern BLOCK = Pattern.compile("(?s)(?:(#{1,6}) |( *)[-*] |(> ?))?(.*)");
  private static final Pattern SPAN = Pattern.compile(
    "`([^`]{1,500})`|\\*\\*([^*]{1,500})\\*\\*|(?<![\\w*])[*_]([^*_\\s][^*_]{0,500})[*_](?![\\w*])|\\\\(\\p{Punct})"
  );

  private Prose(Color color, Font font) {
    setEditorKit(new Wrapping());
    putClientProperty(HONOR_DISPLAY_PROPERTIES, true);
    ((DefaultCaret) getCaret()).setUpdatePolicy(DefaultCaret.NEVER_UPDATE);
    setEditable(false);
    setOpaque(false);
    setBorder(Look.padding(0, 0));
    setForeground(color);
    setFont(font);
  }

  static Prose plain(String text) {
    return new Prose(Look.TEXT, Look.font()).with(text);
  }

  static Prose dim(String text) {
    return new Prose(Look.DIM, Look.font()).with(text);
  }

  static Prose heading(String text, float scale) {
    return new Prose(Look.TEXT, Look.font().deriveFont(Font.BOLD, Look.font().getSize() * scale)).with(text);
  }

  /** Headings, lists, quotations, code and emphasis. Everything else is shown as it was written. */
  static Prose markdown(String text) {
    var prose = new Prose(Look.TEXT, Look.font());
    boolean fenced = false;
    boolean afterBlank = false;
    for (String line : bounded(text).strip().split("\\R")) {
      if (line.strip().startsWith("```")) {
        fenced = !fenced;
      } else if (fenced || !line.isBlank()) {
        prose.paragraph(line, fenced, afterBlank);
      }
      afterBlank = line.isBlank() && !fenced;
    }
    return prose;
  }

  private Prose with(String text) {
    append(bounded(text), null);
    return this;
  }

  private static String bounded(String text) {
    return text.length() <= MOST_CHARACTERS
      ? text
      : Look.start(text, MOST_CHARACTERS) + "\n(The rest is too long to show.)";
  }

  private void paragraph(String line, boolean isCode, boolean afterBlank) {
    if (getDocument().getLength() > 0) append("\n", null);
    int start = getDocument().getLength();
    var shape = new SimpleAttributeSet();
    var style = new SimpleAttributeSet();
    StyleConstants.setLeftIndent(shape, 0);
    StyleConstants.setFirstLineIndent(shape, 0);
    StyleConstants.setLineSpacing(shape, .12f);
    StyleConstants.setSpaceAbove(shape, start == 0 ? 0 : afterBlank ? 8 : 2);
    var block = BLOCK.matcher(line);
    if (isCode || !block.matches()) {
      append(line, code(style));
    } else {
      if (block.group(1) != null) {
        StyleConstants.setBold(style, true);
        StyleConstants.setFontSize(style, getFont().getSize() + Math.max(0, 7 - 2 * block.group(1).length()));
      } else if (block.group(2) != null) {
        StyleConstants.setLeftIndent(shape, 14 + 7 * Math.min(12, block.group(2).length()));
        StyleConstants.setFirstLineIndent(shape, -getFontMetrics(getFont()).stringWidth("•  "));
        append("•  ", style);
      } else if (block.group(3) != null) {
        StyleConstants.setLeftIndent(shape, 14);
        StyleConstants.setForeground(style, Look.DIM);
      }
      spans(block.group(4), style);
    }
    getStyledDocument().setParagraphAttributes(start, 1, shape, false);
  }

  private void spans(String text, AttributeSet plain) {
    int done = 0;
    for (var span = SPAN.matcher(text); span.find(); done = span.end()) {
      append(text.substring(done, span.start()), plain);
      var style = new SimpleAttributeSet(plain);
      if (span.group(1) != null) {
        append(span.group(1), code(style));
      } else if (span.group(4) != null) {
        append(span.group(4), style);
      } else {
        style.addAttribute(span.group(2) != null ? StyleConstants.Bold : StyleConstants.Italic, true);
        spans(span.group(span.group(2) != null ? 2 : 3), style);
      }
    }
    append(text.substring(done), plain);
  }

  private static AttributeSet code(SimpleAttributeSet style) {
    StyleConstants.setFontFamily(style, Font.MONOSPACED);
    return style;
  }

  private void append(String text, AttributeSet style) {
    try {
      getDocument().insertString(getDocument().getLength(), text, style);
    } catch (BadLocationException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** Breaks a word that is wider than the page, which Swing's own view lets run off the edge. */
  private static final class Wrapping extends StyledEditorKit {

    @Override
    public ViewFactory getViewFactory() {
      var usual = super.getViewFactory();
      return element ->
        !element.getName().equals(AbstractDocument.ContentElementName)
          ? usual.create(element)
          : new LabelView(element) {
              @Override
              public float getMinimumSpan(int axis) {
                return axis == X_AXIS ? 0 : super.getMinimumSpan(axis);
              }
            };
    }
  }
}
