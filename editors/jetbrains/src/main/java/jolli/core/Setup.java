package jolli.core;

import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import jolli.core.Protocol.Candidate;
import jolli.core.Protocol.Check;
import jolli.core.Protocol.ProviderChoice;
import jolli.core.Protocol.Setting;

/** Turning Jolli on, and keeping it working. */
final class Setup {

  private Setup() {}

  static void install(Jolli jolli) {
    var job = new CompletableFuture<Void>();
    jolli.shared.progress.add("Installing the Jolli server", job);
    try {
      jolli.shared.launcher.install(job);
      jolli.host.setServerPath("");
    } finally {
      job.complete(null);
    }
  }

  static void choosePath(Jolli jolli) {
    jolli.ask("The Jolli server", form -> {
      var path = form.line(
        "The full path of the jolli command, or nothing to search PATH",
        jolli.host.serverPath(),
        false
      );
      form.button("Save", () -> {
        jolli.host.setServerPath(path.get());
        jolli.shared.launcher.stop(false);
        jolli.shared.launcher.connection();
      });
    });
  }

  static void enable(Jolli jolli) {
    jolli.tell(String.join("\n", jolli.work("Enabling Jolli", Protocol.enable()).notes()));
    jolli.shared.launcher.stop(false); // The next one joins the repository's resident server.
    if (!jolli.call(Protocol.providers()).chosen()) provider(jolli);
  }

  static void provider(Jolli jolli) {
    var providers = jolli.call(Protocol.providers());
    jolli.ask(providers.question(), form ->
      providers.choices().forEach(one -> form.option(one.label(), one.detail(), () -> choose(jolli, one)))
    );
  }

  private static void choose(Jolli jolli, ProviderChoice choice) {
    var values = new HashMap<String, Object>(choice.settings());
    if (choice.questions().isEmpty()) {
      jolli.call(Protocol.configure().set(values));
      return;
    }
    jolli.ask(choice.label(), form -> {
      var answers = choice
        .questions()
        .stream()
        .map(one -> form.line(one.prompt(), "", one.secret()))
        .toList();
      form.button("Save", () -> {
        for (int at = 0; at < answers.size(); at++) {
          var question = choice.questions().get(at);
          String answer = answers.get(at).get().strip();
          if (!answer.isEmpty()) values.put(question.key(), answer);
          else if (!question.optional()) throw new Problem(Protocol.BAD_INPUT, "This is needed: " + question.prompt());
        }
        jolli.call(Protocol.configure().set(values));
      });
    });
  }

  /** Only what was changed is sent, so a secret's mask is never stored, and defaults stay defaults. */
  static void settings(Jolli jolli) {
    var configuration = jolli.call(Protocol.configure());
    var settings = configuration
      .settings()
      .stream()
      .filter(one -> !one.unused())
      .toList();
    jolli.ask("Settings", form -> {
      form.add(
        Prose.dim(
          "Shared with the command line and your other editors, in " +
            configuration.path() +
            ". Save is at the end of the page. An emptied field goes back to its default."
        )
      );
      var inputs = settings
        .stream()
        .map(one -> input(form, one))
        .toList();
      form.button("Save", () -> {
        var changed = new HashMap<String, Object>();
        for (int at = 0; at < inputs.size(); at++) {
          String typed = inputs.get(at).get().toString();
          if (!typed.equals(shown(settings.get(at).value()))) changed.put(settings.get(at).key(), typed);
        }
        var emptied = changed
          .keySet()
          .stream()
          .filter(key -> changed.get(key).equals(""))
          .toList();
        emptied.forEach(changed::remove);
        jolli.call(Protocol.configure().set(changed).remove(emptied));
      });
    });
  }

  private static Supplier<?> input(Form form, Setting one) {
    String value = shown(one.value());
    var input = switch (one.type()) {
      case "boolean" -> form.tick(one.key(), value.equals("true"));
      case "enum" -> form.choice(one.key(), one.choices(), value);
      default -> form.line(one.key(), value, one.secret());
    };
    form.explain(one.description());
    if (one.problem() != null) form.notices(List.of(one.problem()));
    return input;
  }

  private static String shown(Object value) {
    if (value instanceof List<?> items) return items.stream().map(String::valueOf).collect(Collectors.joining(","));
    return value instanceof Number number ? "" + number.longValue() : value == null ? "" : value.toString();
  }

  static void repair(Jolli jolli) {
    var result = jolli.work("Checking", Protocol.doctor().fix(true));
    var problems = result
      .checks()
      .stream()
      .filter(check -> !check.level().equals("ok"))
      .toList();
    jolli.warn(
      problems
        .stream()
        .map(check -> check.name() + ": " + check.detail() + " " + check.nextStep())
        .toList()
    );
    if (!result.fixed().isEmpty()) jolli.tell(
      "Repaired: " + String.join(", ", result.fixed().stream().map(Check::name).toList())
    );
    else if (problems.isEmpty()) jolli.tell("Every check passed.");
  }

  static void backfill(Jolli jolli, List<String> hashes) {
    var plan = jolli.call(Protocol.backfill().hashes(hashes).dryRun(true));
    if (plan.commits().isEmpty()) jolli.tell(plan.message());
    else jolli.confirm(plan.message(), plan.commits().stream().map(Candidate::subject).toList(), "Write Memories", () ->
      jolli.tell(jolli.work("Writing memories", Protocol.backfill().hashes(hashes)).message())
    );
  }

  static void importBank(Jolli jolli) {
    jolli.ask("Import a Memory Bank", form -> {
      var folder = form.line("Its folder", "", false);
      form.button("Import", () -> {
        var result = jolli.work("Importing", Protocol.import_().folder(folder.get()));
        jolli.tell(result.message());
        jolli.warn(List.of(result.warning()));
      });
    });
  }
}
