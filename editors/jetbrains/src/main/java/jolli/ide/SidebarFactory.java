package jolli.ide;

import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.ToolWindow;
import com.intellij.openapi.wm.ToolWindowFactory;
import com.intellij.ui.content.ContentFactory;

public final class SidebarFactory implements ToolWindowFactory, DumbAware {

  @Override
  public void createToolWindowContent(Project project, ToolWindow window) {
    window
      .getContentManager()
      .addContent(ContentFactory.getInstance().createContent(JolliService.of(project).sidebar(), "", false));
  }
}
