import { setImmediate } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import yauzl from 'yauzl';
import { Archive } from './archive.js';

it('lists no part of an archive that states too many', async () => {
  const endRecord = Buffer.alloc(22);
  endRecord.writeUInt32LE(0x06054b50);
  endRecord.writeUInt16LE(50_001, 10);
  const listing = vi.spyOn(yauzl.ZipFile.prototype, '_readEntry').mockImplementation(() => undefined);
  await expect(Archive.open(endRecord)).rejects.toThrow('more than 50000 parts');
  await setImmediate();
  expect(listing).not.toHaveBeenCalled();
});
