package jolli.core;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Component;
import java.awt.Graphics;
import java.awt.Shape;
import java.awt.geom.Ellipse2D;
import java.awt.geom.Path2D;
import javax.swing.Icon;

/** Icons on a grid of 16. In a drawing, each word is a line through points, and a point is two hexadecimal digits. */
enum Glyph {
  NONE(""),
  FOLDED("64a86c"),
  UNFOLDED("468ac6"),
  BOX("32d2e3edde3e2d2332"),
  TICKED("32d2e3edde3e2d2332 587bb5"),
  TICK("387cd4"),
  ALERT("82fe1e82 868a 8c8c"),
  CHAT("23e3eb8b5e5b2b23"),
  PAGE("32a2d5de3e32 68a8 6bab"),
  PIN("52b2 62674acaa7a2 8a8f"),
  FOLDER("136385e5ed1d13"),
  BRANCH("424e 4bc7c3"),
  RING(new Ellipse2D.Float(4, 4, 8, 8)),
  DOT(new Ellipse2D.Float(4, 4, 8, 8));

  private final Shape shape;

  Glyph(Shape shape) {
    this.shape = shape;
  }

  Glyph(String drawing) {
    var path = new Path2D.Float();
    for (String line : drawing.split(" ")) {
      for (int at = 0; at < line.length(); at += 2) {
        int x = Character.digit(line.charAt(at), 16);
        int y = Character.digit(line.charAt(at + 1), 16);
        if (at == 0) path.moveTo(x, y);
        else path.lineTo(x, y);
      }
    }
    shape = path;
  }

  Icon in(Color color) {
    return new Icon() {
      @Override
      public void paintIcon(Component owner, Graphics graphics, int x, int y) {
        var canvas = Look.smooth(graphics);
        canvas.translate(x, y);
        canvas.setColor(color);
        canvas.setStroke(new BasicStroke(1.2f, BasicStroke.CAP_ROUND, BasicStroke.JOIN_ROUND));
        canvas.draw(shape);
        if (Glyph.this == DOT) canvas.fill(shape);
        canvas.dispose();
      }

      @Override
      public int getIconWidth() {
        return 16;
      }

      @Override
      public int getIconHeight() {
        return 16;
      }
    };
  }
}
