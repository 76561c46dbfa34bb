/** Runs `job` one at a time, and once more if it was asked for meanwhile. */
export function serial(job: () => Promise<void>): () => Promise<void> {
  let [isRunning, isBehind] = [false, false];
  return async () => {
    isBehind = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isBehind) {
        isBehind = false;
        await job();
      }
    } finally {
      isRunning = false;
    }
  };
}
