import { FerruleError } from '@ferrule/contracts';
import { expect, it, vi } from 'vitest';
import { storeBlob } from './store-blob.js';

const outage = (retryAfterMs) =>
  new FerruleError('unavailable', 'Storage is down.', { details: { retryAfterMs } });
const store = (putBlob, signal) =>
  storeBlob({ putBlob }, 'default', Buffer.from('a'), { mediaType: 'text/plain' }, signal);

it('waits out a short outage', async () => {
  const putBlob = vi.fn().mockRejectedValueOnce(outage()).mockResolvedValue({ blob: 'kept' });
  expect(await store(putBlob, new AbortController().signal)).toEqual({ blob: 'kept' });
});

it("stops waiting when the call's time is up", async () => {
  const call = new AbortController();
  const putBlob = vi.fn(() => {
    call.abort();
    return Promise.reject(outage());
  });
  await expect(store(putBlob, call.signal)).rejects.toThrow('Storage is down.');
  expect(putBlob).toHaveBeenCalledTimes(1);
});

it("does not wait again for a call's next file", async () => {
  const { signal } = new AbortController();
  const putBlob = vi.fn().mockRejectedValueOnce(outage(60_000)).mockRejectedValue(outage());
  await expect(store(putBlob, signal)).rejects.toThrow('Storage is down.');
  await expect(store(putBlob, signal)).rejects.toThrow('Storage is down.');
  expect(putBlob).toHaveBeenCalledTimes(2);
});
