package jolli.core;

import java.util.List;
import java.util.function.Consumer;
import jolli.core.Protocol.Committed;
import jolli.core.Protocol.SquashRequest;

/** Commit, squash and pull request: each is a preview to review, and then the deed. */
final class Shipping {

  private Shipping() {}

  static void commit(Jolli jolli, boolean amend) {
    jolli.host.saveFiles();
    var files = jolli.shared.working.checkedFiles();
    var plan = jolli.work("Writing a commit message", Protocol.commitMessage().files(files).amend(amend));
    String verb = amend ? "Amend" : "Commit";
    jolli.ask(verb, form -> {
      form.notices(plan.warnings());
      form.list(plan.files());
      var message = form.area("Message", plan.message(), 8);
      Consumer<Committed> finish = done -> {
        jolli.shared.working.ticked.clear();
        form.close();
        if (amend) offerUndo(jolli, "Amended as " + Look.start(done.commitHash(), 8), done.undo());
        else jolli.warn(done.warnings());
      };
      form.step(verb, () -> {
        var request = Protocol.commit(message.get()).files(files).amend(amend);
        var result = jolli.work("Committing", request);
        if (result.done()) finish.accept(result);
        else jolli.confirm("Replace “" + result.subject() + "”?", result.warnings(), "Replace", () ->
          finish.accept(jolli.work("Committing", request.yes(true)))
        );
      });
    });
  }

  static void squash(Jolli jolli, List<String> commits) {
    var plan = jolli.work("Preparing the squash", Protocol.squash().commits(commits));
    jolli.ask("Squash", form -> {
      form.notices(plan.warnings());
      form.list(
        plan
          .commits()
          .stream()
          .map(one -> Look.start(one.commitHash(), 8) + " " + one.subject())
          .toList()
      );
      var message = form.area("Message", plan.message(), 10);
      form.add(Prose.plain(plan.question()));
      Consumer<SquashRequest> finish = request -> {
        var done = jolli.work("Squashing", request.yes(true));
        form.close();
        String pushed = done.pushed() ? ", and pushed to " + done.pushTo() : "";
        offerUndo(jolli, "Squashed into " + Look.start(done.commitHash(), 8) + pushed, done.undo());
        jolli.warn(List.of(done.pushError()));
      };
      form.step("Squash", () ->
        finish.accept(Protocol.squash().commits(commits).head(plan.head()).message(message.get()))
      );
      form.step("Squash and Push", () -> {
        var request = Protocol.squash().commits(commits).head(plan.head()).message(message.get()).push(true);
        var pushing = jolli.work("Checking the remote", request);
        jolli.confirm(pushing.question(), pushing.warnings(), "Push", () -> finish.accept(request));
      });
    });
  }

  static void pullRequest(Jolli jolli) {
    var plan = jolli.work("Preparing the pull request", Protocol.createPR());
    boolean isNew = plan.action().equals("create");
    jolli.ask(isNew ? "Pull request" : plan.title(), form -> {
      form.add(Prose.dim(Look.joined(plan.repository(), plan.branch() + " → " + plan.baseBranch())));
      form.notices(plan.warnings());
      var title = isNew ? form.line("Title", plan.title(), false) : null;
      var body = form.area("Description", plan.body(), 22);
      form.add(Prose.plain(plan.question()));
      Consumer<Boolean> publish = isDraft -> {
        var request = Protocol.createPR()
          .title(isNew ? title.get() : plan.title())
          .body(body.get())
          .draft(isDraft);
        String url = jolli.work("Publishing", request.yes(true)).url();
        jolli.host.offer(url, "Open", () -> jolli.browse(url));
      };
      form.button(isNew ? "Create" : "Update", () -> publish.accept(false));
      if (isNew) form.button("Create as Draft", () -> publish.accept(true));
    });
  }

  private static void offerUndo(Jolli jolli, String what, String command) {
    jolli.host.offer(what + ".", "Copy Undo Command", () -> Jolli.copy(command));
  }
}
