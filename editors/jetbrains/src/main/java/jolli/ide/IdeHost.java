package jolli.ide;

import com.intellij.diff.DiffContentFactory;
import com.intellij.diff.DiffManager;
import com.intellij.diff.requests.SimpleDiffRequest;
import com.intellij.ide.BrowserUtil;
import com.intellij.ide.impl.TrustedProjects;
import com.intellij.notification.Notification;
import com.intellij.notification.NotificationAction;
import com.intellij.notification.NotificationType;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.PathManager;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.fileTypes.FileTypeManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.LocalFileSystem;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.util.EnvironmentUtil;
import java.nio.file.Path;
import java.util.Map;
import jolli.core.Host;
import jolli.core.Jolli;

final class IdeHost implements Host {

  private final Project project;
  private final VirtualFile tab = new PagesTab.Marker();

  IdeHost(Project project) {
    this.project = project;
  }

  @Override
  public void tell(String text, boolean isProblem) {
    notification(text, isProblem).notify(project);
  }

  @Override
  public void offer(String text, String label, Runnable action) {
    notification(text, false).addAction(NotificationAction.createSimple(label, action)).notify(project);
  }

  @Override
  public void showPages(boolean takeFocus) {
    later(() -> FileEditorManager.getInstance(project).openFile(tab, takeFocus));
  }

  @Override
  public void showDiff(String title, String file, String before, String after) {
    var type = FileTypeManager.getInstance().getFileTypeByFileName(file.substring(file.lastIndexOf('/') + 1));
    later(() -> {
      var contents = DiffContentFactory.getInstance();
      // The prefix keeps a file's name from being read as HTML.
      DiffManager.getInstance().showDiff(
        project,
        new SimpleDiffRequest(
          "Jolli: " + title,
          contents.create(project, before, type),
          contents.create(project, after, type),
          "Before",
          "After"
        )
      );
    });
  }

  @Override
  public void open(Path file) {
    var found = LocalFileSystem.getInstance().refreshAndFindFileByIoFile(file.toFile());
    if (found != null) later(() -> FileEditorManager.getInstance(project).openFile(found, false));
  }

  @Override
  public void browse(String url) {
    BrowserUtil.browse(url);
  }

  @Override
  public void saveFiles() {
    ApplicationManager.getApplication().invokeAndWait(() -> FileDocumentManager.getInstance().saveAllDocuments());
  }

  @Override
  public Map<String, String> environment() {
    return EnvironmentUtil.getEnvironmentMap();
  }

  @Override
  public boolean isTrusted() {
    return TrustedProjects.isTrusted(project);
  }

  @Override
  public String serverPath() {
    return ServerSettings.path();
  }

  @Override
  public void setServerPath(String path) {
    ServerSettings.setPath(path);
  }

  @Override
  public Path dataFolder() {
    return Path.of(PathManager.getSystemPath(), "jolli");
  }

  private void later(Runnable task) {
    ApplicationManager.getApplication().invokeLater(() -> {
      if (!project.isDisposed()) task.run();
    });
  }

  private static Notification notification(String text, boolean isProblem) {
    return new Notification(
      "Jolli",
      Jolli.escaped(text),
      isProblem ? NotificationType.WARNING : NotificationType.INFORMATION
    );
  }
}
