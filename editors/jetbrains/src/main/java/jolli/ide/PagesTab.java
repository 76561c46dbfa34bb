package jolli.ide;

import com.intellij.openapi.fileEditor.FileEditor;
import com.intellij.openapi.fileEditor.FileEditorPolicy;
import com.intellij.openapi.fileEditor.FileEditorProvider;
import com.intellij.openapi.fileEditor.FileEditorState;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.util.UserDataHolderBase;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.testFramework.LightVirtualFile;
import java.beans.PropertyChangeListener;
import javax.swing.JComponent;

/** The one editor tab in which memories and forms open. Closing it loses nothing: the pages belong to the project. */
public final class PagesTab implements FileEditorProvider, DumbAware {

  static final class Marker extends LightVirtualFile {

    Marker() {
      super("Jolli");
    }
  }

  @Override
  public boolean accept(Project project, VirtualFile file) {
    return file instanceof Marker;
  }

  @Override
  public FileEditor createEditor(Project project, VirtualFile file) {
    return new Tab(JolliService.of(project).pages(), file);
  }

  @Override
  public String getEditorTypeId() {
    return "jolli-pages";
  }

  @Override
  public FileEditorPolicy getPolicy() {
    return FileEditorPolicy.HIDE_DEFAULT_EDITOR;
  }

  private static final class Tab extends UserDataHolderBase implements FileEditor {

    private final JComponent pages;
    private final VirtualFile file;

    Tab(JComponent pages, VirtualFile file) {
      this.pages = pages;
      this.file = file;
    }

    @Override
    public JComponent getComponent() {
      return pages;
    }

    @Override
    public JComponent getPreferredFocusedComponent() {
      return pages;
    }

    @Override
    public VirtualFile getFile() {
      return file;
    }

    @Override
    public String getName() {
      return "Jolli";
    }

    @Override
    public boolean isModified() {
      return false;
    }

    @Override
    public boolean isValid() {
      return true;
    }

    @Override
    public void setState(FileEditorState state) {}

    @Override
    public void addPropertyChangeListener(PropertyChangeListener listener) {}

    @Override
    public void removePropertyChangeListener(PropertyChangeListener listener) {}

    @Override
    public void dispose() {}
  }
}
