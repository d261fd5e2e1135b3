import type { ServiceClient } from '@ferrule/bus';
import { describeBytes, FerruleError, isRetryable } from '@ferrule/contracts';
import { ToolError } from '@ferrule/sdk';
import type { BlobFiles } from '@ferrule/tools-connector';
import { buffer } from 'node:stream/consumers';
import { storeBlob } from '../tools/store-blob.js';

/** Any other error would leave the outcome of a send unknown, though nothing has been sent. */
function refuse(error: unknown): never {
  throw error instanceof FerruleError
    ? new ToolError(error.message, { retryable: isRetryable(error) })
    : error;
}

export function blobFiles({ services, tenant }: { services: ServiceClient; tenant: string }): BlobFiles {
  return {
    async read(blob, maxBytes) {
      const { reference, parts } = await services.openBlob(blob, { tenant }).catch(refuse);
      if (reference.size > maxBytes)
        throw new ToolError(
          `${blob} has ${reference.size} bytes, and there is room for ${describeBytes(maxBytes)}.`,
        );
      return { ...reference, bytes: await buffer(parts).catch(refuse) };
    },
    store: (bytes, details) => storeBlob(services, tenant, bytes, details).catch(refuse),
  };
}
