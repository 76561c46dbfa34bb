/** Runs `job` one at a time, and once more if it was asked for meanwhile. Every caller waits for the last run. */
export function serial(job: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let isBehind = false;
  async function catchUp() {
    try {
      do {
        await Promise.resolve(); // So that `running` is set before the job can ask again.
        isBehind = false;
        await job();
      } while (isBehind);
    } finally {
      running = undefined;
    }
  }
  return () => {
    isBehind = true;
    return (running ??= catchUp());
  };
}
