package jolli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds the server (the setting, then PATH, then the copy that it installed), and starts it again if it stops. */
final class Launcher {

  private static final boolean WINDOWS = File.separatorChar == '\\';
  private static final int MOST_QUICK_DEATHS = 3;
  private static final long QUICK_MILLIS = 30_000;

  private final Host host;
  private final Path folder;
  private final Runnable changed;
  private Connection connection;
  private long startedAt;
  private int quickDeaths;
  private boolean closed;

  Launcher(Host host, Path folder, Runnable changed) {
    this.host = host;
    this.folder = folder;
    this.changed = changed;
  }

  synchronized Connection connection() {
    if (closed) throw Problem.cancelled();
    if (connection != null && connection.isOpen()) return connection;
    if (!host.isTrusted()) throw new Problem(
      Protocol.JOLLI_ERROR,
      "Jolli is off in safe mode. Trust the project first."
    );
    if (startedAt > 0) quickDeaths = System.currentTimeMillis() - startedAt < QUICK_MILLIS ? quickDeaths + 1 : 0;
    startedAt = 0;
    if (quickDeaths >= MOST_QUICK_DEATHS) throw connection.stopped();
    try {
      connection = new Connection(command(locate().toString(), "serve", "--stdio").start(), changed);
    } catch (IOException error) {
      throw new Problem(Problem.STOPPED, "The Jolli server did not start. " + error.getMessage());
    }
    startedAt = System.currentTimeMillis();
    return connection;
  }

  synchronized void stop(boolean forGood) {
    closed |= forGood;
    startedAt = quickDeaths = 0;
    if (connection != null) connection.close();
  }

  /** Installs the wheel that ships in the plugin: the name `jolli` on PyPI is another project's. */
  void install(CompletableFuture<?> job) {
    var python = onPath(WINDOWS ? "py" : "python3").orElseThrow(() ->
      new Problem(Problem.NO_SERVER, "The server needs Python 3.11 or later on PATH.")
    );
    try {
      String wheel = wheel();
      Files.createDirectories(home());
      run(job, python.toString(), "-m", "venv", "--clear", "venv");
      for (String name : List.of(wheel, "constraints.txt")) {
        try (var shipped = Launcher.class.getResourceAsStream("/server/" + name)) {
          Files.copy(shipped, home().resolve(name), StandardCopyOption.REPLACE_EXISTING);
        }
      }
      run(job, installed("python").toString(), "-m", "pip", "install", "--quiet", "-c", "constraints.txt", wheel);
      Files.createFile(stamp());
    } catch (IOException error) {
      throw new Problem(Problem.NO_SERVER, "The install failed. " + error.getMessage());
    }
  }

  private Path locate() throws IOException {
    if (!host.serverPath().isBlank()) {
      var chosen = new File(host.serverPath().strip().replaceFirst("^~[/\\\\]", ""));
      if (host.serverPath().strip().startsWith("~")) chosen = new File(userHome(), chosen.getPath());
      if (chosen.isAbsolute() && chosen.isFile()) return chosen.toPath();
      throw new Problem(Problem.NO_SERVER, "The server's path is not the full path of a file: " + host.serverPath());
    }
    var found = onPath("jolli");
    if (found.isPresent()) return found.get();
    if (Files.exists(stamp())) return installed("jolli");
    throw new Problem(Problem.NO_SERVER, "Jolli needs its server, and there is no jolli command on PATH.");
  }

  /** A relative entry could lead into the project, so it is skipped. */
  private Optional<Path> onPath(String name) {
    String path = host.environment().getOrDefault("PATH", host.environment().getOrDefault("Path", ""));
    var folders = new ArrayList<>(List.of(path.split(File.pathSeparator)));
    folders.add(userHome() + "/.local/bin");
    return folders
      .stream()
      .map(folder -> new File(folder, name + (WINDOWS ? ".exe" : "")))
      .filter(file -> file.isAbsolute() && file.isFile() && file.canExecute())
      .map(File::toPath)
      .findFirst();
  }

  private void run(CompletableFuture<?> job, String... words) throws IOException {
    var log = home().resolve("install.log");
    var process = command(words)
      .directory(home().toFile())
      .redirectErrorStream(true)
      .redirectOutput(log.toFile())
      .start();
    try {
      CompletableFuture.anyOf(job, process.onExit())
        .exceptionally(cancelled -> null)
        .join();
      if (job.isCancelled()) throw Problem.cancelled();
      if (process.exitValue() != 0) throw new IOException("It needs Python 3.11 or later, and PyPI. See " + log);
    } finally {
      process.destroy();
    }
  }

  private ProcessBuilder command(String... words) {
    var builder = new ProcessBuilder(words).directory(folder.toFile());
    builder.environment().clear();
    builder.environment().putAll(host.environment());
    return builder;
  }

  private String userHome() {
    return host.environment().getOrDefault("HOME", System.getProperty("user.home"));
  }

  private Path home() {
    return host.dataFolder().resolve("server");
  }

  private Path installed(String name) {
    return home().resolve(WINDOWS ? "venv/Scripts/" + name + ".exe" : "venv/bin/" + name);
  }

  /** Written last, and named for this release, so that a broken or older install is offered again. */
  private Path stamp() throws IOException {
    return home().resolve("venv/has-" + wheel());
  }

  private static String wheel() throws IOException {
    try (var name = Launcher.class.getResourceAsStream("/server/wheel.txt")) {
      if (name == null) throw new Problem(Problem.NO_SERVER, "This build has no server in it. Choose a path.");
      return new String(name.readAllBytes(), UTF_8).strip();
    }
  }
}
