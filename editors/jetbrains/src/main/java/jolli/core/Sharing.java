package jolli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import jolli.core.Protocol.Conflict;
import jolli.core.Protocol.Space;
import jolli.core.Protocol.SyncMemoryBankRequest;

/** The team's git remote, one person's devices, and Spaces. */
final class Sharing {

  private Sharing() {}

  static void sync(Jolli jolli) {
    var result = jolli.work("Syncing", Protocol.sync());
    if (!result.state().equals("unconfirmed")) jolli.tell(result.message());
    else jolli.confirm(result.message(), List.of(result.disclosure()), "Publish", () ->
      jolli.tell(jolli.work("Syncing", Protocol.sync().yes(true)).message())
    );
  }

  static void syncBank(Jolli jolli) {
    if (!jolli.call(Protocol.syncMemoryBank().status(true)).remote().isEmpty()) {
      syncBank(jolli, Protocol.syncMemoryBank(), "");
      return;
    }
    jolli.ask("Sync the Memory Bank", form -> {
      var remote = form.line("The URL of a private git repository", "", false);
      form.button("Sync", () -> syncBank(jolli, Protocol.syncMemoryBank(), remote.get()));
    });
  }

  private static void syncBank(Jolli jolli, SyncMemoryBankRequest request, String remote) {
    var result = jolli.work("Syncing the Memory Bank", request.remote(remote));
    if (result.unconfirmed()) {
      jolli.confirm(result.message(), result.uploads(), "Upload", () ->
        syncBank(jolli, Protocol.syncMemoryBank().yes(true), remote)
      );
    } else if ("conflicts".equals(result.state())) {
      settle(jolli, result.conflicts().get(0), result.message());
    } else {
      jolli.host.tell(result.message(), !"synced".equals(result.state()));
    }
  }

  private static void settle(Jolli jolli, Conflict conflict, String message) {
    jolli.ask(conflict.path(), form -> {
      form.add(Prose.plain(message));
      form.step("Compare", () -> {
        String title = conflict.path() + " (other device ↔ mine)";
        jolli.host.showDiff(title, conflict.path(), text(conflict.theirs()), text(conflict.mine()));
      });
      for (var way : List.of(
        Map.entry("mine", "Keep Mine"),
        Map.entry("theirs", "Take the Other Device's"),
        Map.entry("model", "Have the Model Combine Them")
      )) {
        form.button(way.getValue(), () ->
          syncBank(jolli, Protocol.syncMemoryBank().resolve(Map.of(conflict.path(), way.getKey())), "")
        );
      }
    });
  }

  private static String text(String file) {
    try {
      return new String(Files.readAllBytes(Path.of(file)), UTF_8);
    } catch (IOException error) {
      throw new Problem(Protocol.JOLLI_ERROR, "This file cannot be read: " + file);
    }
  }

  /** One memory, or with null the branch's. Whoever is not signed in is only signed in: that is what the button said. */
  static void share(Jolli jolli, String commit) {
    if (jolli.call(Protocol.authStatus()).signedIn()) push(jolli, commit, null);
    else signIn(jolli);
  }

  private static void push(Jolli jolli, String commit, String space) {
    var result = jolli.work("Sharing", Protocol.push().commit(commit).space(space));
    var spaces = result.spaces().stream().filter(Space::canContribute).toList();
    if (result.type().equals("binding_required") && !spaces.isEmpty()) {
      jolli.ask("Share this repository's memories in which Space?", form ->
        spaces.forEach(one -> form.option(one.name(), "", () -> push(jolli, commit, one.slug())))
      );
    } else if (result.memories().isEmpty()) {
      jolli.tell(result.message());
    } else {
      jolli.host.offer(result.message(), "Open", () -> jolli.browse(result.memories().get(0).url()));
    }
  }

  static void signIn(Jolli jolli) {
    try {
      signIn(jolli, null);
    } catch (Problem problem) {
      if (problem.code != Protocol.BAD_INPUT) throw problem;
      jolli.ask("Sign in", form -> {
        var url = form.line("The Space server's address", "", false);
        form.button("Open the Browser", () -> signIn(jolli, url.get()));
      });
    }
  }

  private static void signIn(Jolli jolli, String url) {
    var begun = jolli.call(Protocol.signIn().url(url));
    jolli.browse(begun.url());
    jolli.tell(jolli.work("Waiting for the browser", Protocol.awaitSignIn(begun.id())).message());
  }

  static void useKey(Jolli jolli) {
    jolli.ask("Sign in", form -> {
      var key = form.line("A key from your Space server", "", true);
      form.button("Use the Key", () -> jolli.tell(jolli.work("Signing in", Protocol.saveKey(key.get())).message()));
    });
  }

  static void signOut(Jolli jolli) {
    jolli.tell(jolli.work("Signing out", Protocol.signOut()).message());
  }
}
