import {
  blobIdsIn,
  type ExportSection,
  exportSections,
  FerruleError,
  hasCode,
  type JsonObject,
  messageOf,
  neverExported,
} from '@ferrule/contracts';
import type { FerruleClient } from '@ferrule/sdk';
import { existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { type ConnectionFlags, withClientUntilInterrupted } from '../connection.js';
import { patiently } from '../knowledge/patiently.js';
import { note, oneLine, printResult } from '../terminal/output.js';
import { ProgressLine } from '../terminal/progress.js';
import { ExportWriter } from './export-file.js';

/** A blob that is written twice does no harm. */
const mostRemembered = 100_000;

class Export {
  readonly counts = { definitions: 0, runs: 0, memories: 0, notes: 0, documents: 0, blobs: 0, leftOut: 0 };
  private readonly seenBlobs = new Set<string>();

  constructor(
    private readonly client: FerruleClient,
    private readonly writer: ExportWriter,
    private readonly progress: ProgressLine,
    private readonly signal: AbortSignal,
  ) {}

  private fetch<Result>(ask: () => Promise<Result>): Promise<Result> {
    return patiently(ask, this.signal).finally(() => this.signal.throwIfAborted());
  }

  async section(type: ExportSection): Promise<void> {
    for (let cursor: string | null | undefined; cursor !== null;) {
      const request: { cursor?: string } = { cursor };
      const { items, next } = await this.fetch(() => this.client.call(`exports.${type}`, request));
      for (const item of items) {
        if ('leftOut' in item) await this.leaveOut(item.leftOut);
        else await this.record(type, 'record' in item ? item.record : await this.largeRecord(item.blob));
      }
      this.progress.show(`Exporting ${type}: ${this.counts[type]}`);
      cursor = next;
    }
  }

  private async largeRecord(blob: string): Promise<JsonObject> {
    return JSON.parse(
      Buffer.from(await this.fetch(() => this.client.readBlob(blob))).toString(),
    ) as JsonObject;
  }

  /** A note's image is in its record, so the blob that it came from is not needed. */
  private async record(type: ExportSection, record: JsonObject): Promise<void> {
    for (const id of type === 'notes' ? [] : blobIdsIn(JSON.stringify(record))) {
      if (this.seenBlobs.has(id)) continue;
      if (this.seenBlobs.size >= mostRemembered) this.seenBlobs.clear();
      this.seenBlobs.add(id);
      await this.blob(id).catch((error: unknown) => {
        if (!hasCode(error, 'not_found')) throw error;
        return this.leaveOut(`Blob ${id}: ${error.message}`);
      });
    }
    await this.writer.write({ type, record });
    this.counts[type]++;
  }

  private async blob(id: string): Promise<void> {
    for (let offset = 0, size = 1; offset < size;) {
      const part = await this.fetch(() => this.client.call('exports.blobs', { id, offset }));
      await this.writer.write({ type: 'blobs', record: { ...part, offset } });
      offset += Buffer.byteLength(part.data, 'base64');
      size = part.size;
    }
    this.counts.blobs++;
  }

  private async leaveOut(what: string): Promise<void> {
    this.counts.leftOut++;
    this.progress.clear();
    note(`Left out: ${oneLine(what, 500)}`, 'yellow');
    await this.writer.write({ type: 'leftOut', what });
  }
}

/** The file gets its name only once it is whole. */
export async function exportTenant(path: string, flags: ConnectionFlags): Promise<void> {
  if (existsSync(path)) throw new FerruleError('invalid', `${path} exists already. Name a new file.`);
  await withClientUntilInterrupted(flags, async (client, signal) => {
    await client.call('exports.definitions', { limit: 1 });
    const partial = `${path}.${process.pid}.partial`;
    const file = await open(partial, 'wx', 0o600).catch((error: unknown) => {
      throw new FerruleError('invalid', `Cannot write ${path}: ${messageOf(error)}`);
    });
    const [writer, progress] = [new ExportWriter(file), new ProgressLine(flags)];
    const work = new Export(client, writer, progress, signal);
    try {
      await writer.begin();
      for (const section of exportSections) await work.section(section);
      await writer.end();
      await file.close();
      await rename(partial, path);
    } finally {
      progress.clear();
      await file.close();
      await rm(partial, { force: true });
    }
    const { leftOut, ...written } = work.counts;
    const counts = Object.entries(written).map(([what, count]) => `${what}: ${count}`);
    printResult(
      flags,
      { ...written, leftOut, neverExported },
      `Wrote ${path}, with ${counts.join(', ')}.\nNever exported: ${neverExported.join('; ')}.`,
    );
  });
}
