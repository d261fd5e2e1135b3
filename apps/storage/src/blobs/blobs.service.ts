import {
  type BlobReference,
  FerruleError,
  limits,
  type ReplyOf,
  tooLarge,
  type ValidRequest,
} from '@ferrule/contracts';
import { Log, RepeatingJob } from '@ferrule/service';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { randomBytes } from 'node:crypto';
import { BlobObjects } from './blob-objects.js';
import { BlobsRepository, type FoundBlob, type NewPart } from './blobs.repository.js';

export function decodePart({ data: encoded, offset }: { data: string; offset: number }): Buffer {
  const data = Buffer.from(encoded, 'base64');
  if (data.length > limits.blobPartBytes) {
    throw tooLarge(
      'The part',
      data.length,
      limits.blobPartBytes,
      'Send it in several parts, with `more`, `blob` and `offset`.',
    );
  }
  if (offset + data.length > limits.blobBytes)
    throw tooLarge('The blob', offset + data.length, limits.blobBytes);
  return data;
}

@Injectable()
export class BlobsService implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly expiry: RepeatingJob;

  constructor(
    private readonly repository: BlobsRepository,
    private readonly objects: BlobObjects,
    log: Log,
  ) {
    this.expiry = new RepeatingJob('Deleting expired blobs', 60_000, log, async () => {
      if (await repository.deleteExpired()) this.expiry.trigger();
    });
  }

  onApplicationBootstrap(): void {
    this.expiry.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.expiry.stop();
  }

  async put(tenant: string, request: ValidRequest<'blobs.put'>): Promise<BlobReference> {
    const { blob, offset, more, temporary } = request;
    const data = decodePart(request);
    if (blob === undefined && offset !== 0)
      throw new FerruleError('invalid', '`offset` needs the `blob` that the part continues.');
    const part = {
      id: blob ?? `blob_${randomBytes(16).toString('hex')}`,
      start: offset,
      data,
      complete: !more,
      temporary,
    };
    const reference = await this.store(tenant, part, blob === undefined ? request : undefined);
    if (!reference)
      throw new FerruleError(
        'conflict',
        `There is no unfinished blob ${part.id} that ends at offset ${offset}.`,
      );
    return reference;
  }

  /** With `details` it starts a blob, and otherwise continues one. Gives nothing if the part does not fit there. */
  async store(
    tenant: string,
    given: NewPart,
    details?: { mediaType: string; name?: string },
  ): Promise<BlobReference | undefined> {
    const part = { ...given, object: await this.objects.write(tenant, given) };
    return details ? this.repository.create(tenant, part, details) : this.repository.extend(tenant, part);
  }

  async get(tenant: string, { id, offset }: ValidRequest<'blobs.get'>): Promise<ReplyOf<'blobs.get'>> {
    const found = await this.repository.find(tenant, id, offset);
    if (!found?.complete) throw new FerruleError('not_found', `There is no blob ${id}.`);
    return { ...found.reference, data: (await this.bytesOf(found, offset)).toString('base64') };
  }

  /** From `offset` to the end of the part that holds it. */
  async bytesOf({ part }: FoundBlob, offset: number): Promise<Buffer> {
    if (!part) return Buffer.of();
    const { start, content } = part;
    return (Buffer.isBuffer(content) ? content : await this.objects.read(content)).subarray(offset - start);
  }

  delete(tenant: string, ids: string[]): Promise<void> {
    return this.repository.delete(tenant, ids);
  }
}
