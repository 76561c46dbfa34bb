package jolli.ide;

import com.intellij.ide.util.PropertiesComponent;
import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.project.Project;
import java.awt.BorderLayout;
import java.awt.GridLayout;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTextField;

/** The server's path. It is stored with the IDE, so no project can supply it. */
public final class ServerSettings implements Configurable {

  private static final String KEY = "jolli.serverPath";

  private final Project project;
  private JTextField field;

  public ServerSettings(Project project) {
    this.project = project;
  }

  static String path() {
    return PropertiesComponent.getInstance().getValue(KEY, "");
  }

  static void setPath(String path) {
    PropertiesComponent.getInstance().setValue(KEY, path);
  }

  @Override
  public String getDisplayName() {
    return "Jolli";
  }

  @Override
  public JComponent createComponent() {
    field = new JTextField(path());
    var lines = new JPanel(new GridLayout(0, 1));
    lines.add(new JLabel("The full path of the jolli command, or nothing to search PATH:"));
    lines.add(field);
    lines.add(new JLabel("The other settings are in the Jolli tool window, under Status."));
    var page = new JPanel(new BorderLayout());
    page.add(lines, BorderLayout.NORTH);
    return page;
  }

  @Override
  public boolean isModified() {
    return !field.getText().equals(path());
  }

  @Override
  public void apply() {
    setPath(field.getText());
    JolliService.of(project).restart();
  }

  @Override
  public void reset() {
    field.setText(path());
  }
}
