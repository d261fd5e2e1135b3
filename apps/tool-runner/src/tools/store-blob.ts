import type { ServiceClient } from '@ferrule/bus';
import { type BlobReference, retrying } from '@ferrule/contracts';

/** Stores what a call has made. It waits out a short outage of `storage`, since making it again may cost or act. */
export function storeBlob(
  services: ServiceClient,
  tenant: string,
  bytes: Uint8Array,
  details: { mediaType: string; name?: string; temporary?: boolean },
): Promise<BlobReference> {
  return retrying(() => services.putBlob(bytes, details, { tenant }), { forMs: 10_000 });
}
