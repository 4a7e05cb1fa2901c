/**
 * Resolves at the first SIGINT or SIGTERM. Later ones are ignored, because npm passes on a Ctrl-C
 * that the process has already had from the terminal.
 */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(signal, () => {
        resolve();
      });
    }
  });
}
