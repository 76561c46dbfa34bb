from jolli_server.features import notes as feature
from jolli_server.features.notes import Notes, WaitingNote
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class AddNoteParams(Params):
    text: str = ""
    """The note, as plain text or Markdown."""
    file: str = ""
    """A Markdown file, in place of `text`. It is read again when a commit takes the note."""
    title: str = ""
    """By default its first heading or line."""
    pinned: bool = False
    """Send it with every commit until it is unpinned."""


class NotesParams(Params):
    pass


class RemoveNoteParams(Params):
    id: str
    """Its id, or enough of the start to tell it apart."""


@method("jolli/addNote", AddNoteParams(text="Retries stop at 8 seconds, as the gateway drops the session at 10."))
def add_note(workspace: Workspace, params: AddNoteParams) -> WaitingNote:
    """Keep a note for the memory of this work tree's next commit. It is redacted first."""
    return feature.add(workspace, params.text, params.file, params.title, pinned=params.pinned)


@method("jolli/notes", NotesParams())
def notes(workspace: Workspace, params: NotesParams) -> Notes:
    """The notes that wait for a commit, and the pinned ones."""
    return feature.waiting(workspace)


@method("jolli/removeNote", RemoveNoteParams(id="retries-stop"))
def remove_note(workspace: Workspace, params: RemoveNoteParams) -> WaitingNote:
    """Remove a waiting or pinned note. Memories that already hold it keep it."""
    return feature.remove(workspace, params.id)
