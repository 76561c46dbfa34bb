package jolli.ide;

import com.intellij.openapi.actionSystem.ActionUpdateThread;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.DumbAwareAction;
import com.intellij.openapi.wm.ToolWindowManager;
import java.nio.file.Path;
import jolli.core.Jolli;

public abstract class JolliAction extends DumbAwareAction {

  @Override
  public ActionUpdateThread getActionUpdateThread() {
    return ActionUpdateThread.BGT;
  }

  public static final class Commit extends JolliAction {

    @Override
    public void actionPerformed(AnActionEvent event) {
      var project = event.getProject();
      if (project == null) return;
      // The tool window shows the progress, and which files are checked.
      ToolWindowManager.getInstance(project)
        .getToolWindow("Jolli")
        .show(() -> JolliService.of(project).commit());
    }
  }

  public static final class Why extends InEditor {

    @Override
    void act(Jolli jolli, Editor editor, Path file) {
      var document = editor.getDocument();
      int start = editor.getSelectionModel().getSelectionStart();
      int end = Math.max(start, editor.getSelectionModel().getSelectionEnd() - 1);
      String unsaved = FileDocumentManager.getInstance().isDocumentUnsaved(document) ? document.getText() : null;
      jolli.why(file, document.getLineNumber(start) + 1, document.getLineNumber(end) + 1, unsaved);
    }
  }

  public static final class AddNote extends InEditor {

    @Override
    void act(Jolli jolli, Editor editor, Path file) {
      jolli.addNote(file, editor.getSelectionModel().getSelectedText());
    }
  }

  abstract static class InEditor extends JolliAction {

    abstract void act(Jolli jolli, Editor editor, Path file);

    @Override
    public void update(AnActionEvent event) {
      var file = event.getData(CommonDataKeys.VIRTUAL_FILE);
      event
        .getPresentation()
        .setEnabledAndVisible(
          event.getProject() != null &&
            event.getData(CommonDataKeys.EDITOR) != null &&
            file != null &&
            file.isInLocalFileSystem()
        );
    }

    @Override
    public void actionPerformed(AnActionEvent event) {
      var file = Path.of(event.getData(CommonDataKeys.VIRTUAL_FILE).getPath());
      act(JolliService.of(event.getProject()), event.getData(CommonDataKeys.EDITOR), file);
    }
  }
}
