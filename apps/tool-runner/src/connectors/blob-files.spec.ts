import { FerruleError } from '@ferrule/contracts';
import { expect, it, vi } from 'vitest';
import { blobFiles } from './blob-files.js';

it.each([
  ['waits out an outage of storage', 'unavailable', { blob: 'stored' }],
  ['passes a refusal on', 'too_large', { message: 'No.', metadata: { retryable: false } }],
])('storing a file %s', async (_, code, outcome) => {
  const putBlob = vi
    .fn()
    .mockRejectedValueOnce(new FerruleError(code, 'No.'))
    .mockResolvedValue({ blob: 'stored' });
  const files = blobFiles({ services: { putBlob }, tenant: 'default' });
  const stored = files.store(Buffer.from('a'), { mediaType: 'text/plain', name: 'a.txt' });
  expect(await stored.catch((error) => error)).toMatchObject(outcome);
});
