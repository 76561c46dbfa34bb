package jolli.ide;

import com.intellij.openapi.Disposable;
import com.intellij.openapi.components.Service;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.newvfs.BulkFileListener;
import com.intellij.openapi.vfs.newvfs.events.VFileEvent;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import javax.swing.Timer;
import jolli.core.Jolli;

/** Ties one server to the life of one project. */
@Service(Service.Level.PROJECT)
public final class JolliService implements Disposable {

  private final Jolli jolli;
  private final Timer soon;

  public JolliService(Project project) {
    var folder = Objects.requireNonNullElse(project.getBasePath(), System.getProperty("user.home"));
    jolli = new Jolli(new IdeHost(project), Path.of(folder));
    // The server hears of git's changes, but not of the work tree's.
    soon = new Timer(1000, event -> jolli.refresh());
    soon.setRepeats(false);
    project.getMessageBus().connect(this).subscribe(
      VirtualFileManager.VFS_CHANGES,
      new BulkFileListener() {
        @Override
        public void after(List<? extends VFileEvent> events) {
          if (
            events
              .stream()
              .map(VFileEvent::getPath)
              .anyMatch(path -> path.startsWith(folder) && !path.contains("/.git/"))
          ) {
            soon.start();
          }
        }
      }
    );
  }

  /** Call it on the UI thread. */
  static Jolli of(Project project) {
    return project.getService(JolliService.class).jolli;
  }

  @Override
  public void dispose() {
    soon.stop();
    jolli.close();
  }
}
