import type { ServiceClient } from '@ferrule/bus';
import { type BlobReference, isRetryable, retrying } from '@ferrule/contracts';

const outageMs = 10_000;
/** The signals of calls that have waited in vain. */
const waitedInVain = new WeakSet<AbortSignal>();

/**
 * Stores what a call has made. It waits out a short outage of `storage`, since making it again may cost or act.
 *
 * A call whose result stands without its files gives its `signal`. It then waits once for all of them, and no longer
 * than it may run, so that an outage does not turn a success into an unknown outcome.
 */
export async function storeBlob(
  services: ServiceClient,
  tenant: string,
  bytes: Uint8Array,
  details: { mediaType: string; name?: string; temporary?: boolean },
  signal?: AbortSignal,
): Promise<BlobReference> {
  const forMs = signal && waitedInVain.has(signal) ? 0 : outageMs;
  try {
    return await retrying(() => services.putBlob(bytes, details, { tenant }), { forMs, signal });
  } catch (error) {
    if (signal && isRetryable(error)) waitedInVain.add(signal);
    throw error;
  }
}
