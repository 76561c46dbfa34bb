package jolli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** JSON-RPC with one server process. Every request is answered, even if the process dies. */
final class Connection {

  static final Gson GSON = new Gson();

  private record Waiting(CompletableFuture<JsonElement> answer, Consumer<String> progress) {}

  private final Process process;
  private final Runnable changed;
  private final Map<Integer, Waiting> waiting = new ConcurrentHashMap<>();
  private final AtomicInteger ids = new AtomicInteger();
  private volatile String lastWords = "";
  private volatile boolean open = true;

  Connection(Process process, Runnable changed) {
    this.process = process;
    this.changed = changed;
    var errors = CompletableFuture.runAsync(() -> process.errorReader(UTF_8).lines().forEach(this::log), Jolli.THREADS);
    Jolli.THREADS.execute(() -> listen(errors));
    // The server takes messages in order, so nothing need wait for this answer.
    request("initialize", Map.of("capabilities", Map.of()), new CompletableFuture<>(), message -> {});
  }

  boolean isOpen() {
    return open;
  }

  /** Cancelling `answer` cancels the request. */
  void request(
    String method,
    Map<String, Object> params,
    CompletableFuture<JsonElement> answer,
    Consumer<String> progress
  ) {
    int id = ids.incrementAndGet();
    var sent = new HashMap<>(params);
    sent.put("workDoneToken", id);
    waiting.put(id, new Waiting(answer, progress));
    send(Map.of("jsonrpc", "2.0", "id", id, "method", method, "params", sent));
    answer.whenCompleteAsync((result, error) -> {
      waiting.remove(id);
      if (answer.isCancelled()) send(Map.of("jsonrpc", "2.0", "method", "$/cancelRequest", "params", Map.of("id", id)));
    }, Jolli.THREADS);
    if (!open) answer.completeExceptionally(stopped());
  }

  /** The server exits at the end of its input. */
  synchronized void close() {
    open = false;
    try {
      process.getOutputStream().close();
    } catch (IOException gone) {
      process.destroy();
    }
  }

  private synchronized void send(Object message) {
    byte[] body = GSON.toJson(message).getBytes(UTF_8);
    try {
      var output = process.getOutputStream();
      output.write(("Content-Length: " + body.length + "\r\n\r\n").getBytes(UTF_8));
      output.write(body);
      output.flush();
    } catch (IOException gone) {
      open = false;
    }
  }

  private void log(String line) {
    lastWords = line;
    System.getLogger("jolli").log(System.Logger.Level.INFO, line);
  }

  private void listen(CompletableFuture<Void> errors) {
    try (var input = new BufferedInputStream(process.getInputStream())) {
      for (int length; (length = nextLength(input)) >= 0; ) {
        receive(JsonParser.parseString(new String(input.readNBytes(length), UTF_8)).getAsJsonObject());
      }
    } catch (IOException | RuntimeException error) {
      lastWords = error.toString();
    }
    errors
      .exceptionally(closed -> null)
      .completeOnTimeout(null, 5, TimeUnit.SECONDS)
      .join();
    open = false;
    process.destroy();
    waiting.values().forEach(one -> one.answer().completeExceptionally(stopped()));
    changed.run();
  }

  private static int nextLength(InputStream input) throws IOException {
    var line = new StringBuilder();
    for (int length = -1, next; (next = input.read()) >= 0; ) {
      if (next != '\n') {
        line.append((char) next);
        continue;
      }
      String header = line.toString().strip();
      if (header.isEmpty() && length >= 0) return length;
      if (header.startsWith("Content-Length:")) length = Integer.parseInt(header.split(":")[1].strip());
      line.setLength(0);
    }
    return -1;
  }

  private void receive(JsonObject message) {
    String method = message.has("method") ? message.get("method").getAsString() : "";
    if (method.equals("jolli/changed")) {
      changed.run();
    } else if (method.equals("$/progress")) {
      var params = message.getAsJsonObject("params");
      var text = params.getAsJsonObject("value").get("message");
      var one = waiting.get(params.get("token").getAsInt());
      if (one != null && text != null) one.progress().accept(text.getAsString());
    } else if (method.isEmpty() && message.get("id").isJsonNull()) {
      // The server could not tell which request it refused, so none is left waiting.
      waiting.values().forEach(one -> answer(one, message));
    } else if (method.isEmpty()) {
      var one = waiting.get(message.get("id").getAsInt());
      if (one != null) answer(one, message);
    }
  }

  private static void answer(Waiting one, JsonObject message) {
    if (message.get("error") instanceof JsonObject error) {
      String step =
        error.get("data") instanceof JsonObject data && data.has("nextStep")
          ? " " + data.get("nextStep").getAsString()
          : "";
      String text = (error.get("message").getAsString() + step).strip();
      one.answer().completeExceptionally(new Problem(error.get("code").getAsInt(), text));
    } else {
      one.answer().complete(message.get("result"));
    }
  }

  Problem stopped() {
    return new Problem(Problem.STOPPED, ("The Jolli server stopped. " + lastWords).strip());
  }
}
