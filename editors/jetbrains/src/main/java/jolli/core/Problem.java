package jolli.core;

/** A failure to show to the person. Its message names the cause and the next step. */
final class Problem extends RuntimeException {

  static final int NO_SERVER = 1;
  static final int STOPPED = 2;

  final int code;

  Problem(int code, String message) {
    super(message);
    this.code = code;
  }

  static Problem cancelled() {
    return new Problem(Protocol.CANCELLED, "Cancelled.");
  }

  static Problem of(RuntimeException error) {
    if (error instanceof Problem known) return known;
    System.getLogger("jolli").log(System.Logger.Level.WARNING, "Unexpected failure", error);
    return new Problem(Protocol.JOLLI_ERROR, "The Jolli plugin hit a bug: " + error);
  }
}
