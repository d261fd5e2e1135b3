import { exitCode } from '../exit-codes.js';

/**
 * Calls `stop` at a SIGINT or SIGTERM, until the returned function is called. A later signal ends the process at once,
 * unless it is an echo from a parent.
 */
export function onStopSignal(stop: () => void): () => void {
  let firstAt: number | undefined;
  const onSignal = () => {
    if (Date.now() - (firstAt ??= Date.now()) > 1000) process.exit(exitCode.interrupted);
    stop();
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  return () => process.off('SIGTERM', onSignal).off('SIGINT', onSignal);
}
