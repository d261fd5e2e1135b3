import { FerruleError, type ValidRequest } from '@ferrule/contracts';
import { Database, type Sql } from '@ferrule/database';
import { Injectable } from '@nestjs/common';
import { labelsOf } from '../labels.js';
import { documentKey, type Space } from './collections.repository.js';
import { VectorIndex } from './vectors/vector-index.js';
import { insertVectors } from './vectors/vector-rows.js';

export interface NewChunk {
  /** The chunk as JSON. */
  body: string;
  length: number;
  terms: Buffer;
}

export interface Part extends Pick<
  ValidRequest<'index.write'>,
  'documentId' | 'version' | 'metadata' | 'offset' | 'last'
> {
  collection: number;
  chunks: NewChunk[];
  embedding?: { space: Space; vectors: Float32Array[] };
}

/** Writers lock only their own document, and replace it by changing the state of its versions. */
@Injectable()
export class VersionsRepository {
  constructor(
    private readonly database: Database,
    private readonly vectors: VectorIndex,
  ) {}

  write(part: Part): Promise<{ superseded: boolean }> {
    const { collection, version, offset, embedding } = part;
    const key = documentKey(collection, part.documentId);
    return this.database.transaction(async (sql) => {
      if (version <= (await this.lock(sql, key))) {
        const same = await sql.query(
          `SELECT 1 FROM storage.index_versions WHERE document = $1 AND version = $2 AND state <> 'dead'`,
          [key, version],
        );
        return { superseded: same.length === 0 };
      }
      const [{ id, created }] = (await sql.query(
        `INSERT INTO storage.index_versions (collection, document, version, state, document_id)
         VALUES ($1, $2, $3, 'unfinished', $4)
         ON CONFLICT (document, version) WHERE state <> 'dead' DO UPDATE SET written_at = now()
         RETURNING id, xmax = 0 AS created`,
        [collection, key, version, JSON.stringify(part.documentId)],
      )) as [{ id: string; created: boolean }];
      if (!created) await this.discardEarlierAttempt(sql, id, part);
      await this.insertChunks(sql, id, part);
      if (embedding) {
        const rows = embedding.vectors.map((vector, at) => ({ version: id, position: offset + at, vector }));
        await insertVectors(sql, embedding.space, rows);
      }
      if (part.last) await this.finish(sql, id, key, part);
      return { superseded: false };
    });
  }

  delete(collection: number, request: ValidRequest<'index.delete'>): Promise<void> {
    const key = documentKey(collection, request.documentId);
    return this.database.transaction(async (sql) => {
      await this.lock(sql, key);
      if (!request.unfinishedOnly) return this.settle(sql, key, request.version, null);
      await sql.query(
        `UPDATE storage.index_versions SET state = 'dead' WHERE document = $1 AND version = $2 AND state = 'unfinished'`,
        [key, request.version],
      );
    });
  }

  /** Returns the highest version that was finished or deleted. */
  private async lock(sql: Sql, key: Buffer): Promise<number> {
    const [row] = await sql.query<{ settled: string | null }>(
      `INSERT INTO storage.index_documents AS d (key) VALUES ($1)
       ON CONFLICT (key) DO UPDATE SET settled = d.settled RETURNING settled`,
      [key],
    );
    return Number(row?.settled ?? -Infinity);
  }

  /** A second attempt at a version may cut it differently. What the first left is moved to a dead version. */
  private async discardEarlierAttempt(
    sql: Sql,
    id: string,
    { collection, offset, chunks, last }: Part,
  ): Promise<void> {
    const stale = await sql.query<{ id: string }>(
      `SELECT id FROM storage.index_chunks WHERE version = $1 AND position >= $2 AND position < $3
       AND body IS DISTINCT FROM ($4::text[])[position - $2 + 1]`,
      [id, offset, last ? 2 ** 31 - 1 : offset + chunks.length, chunks.map(({ body }) => body)],
    );
    if (stale.length === 0) return;
    await sql.query(
      `WITH grave AS (
         INSERT INTO storage.index_versions (collection, document, version, state, document_id)
         VALUES ($1, '', 0, 'dead', '""') RETURNING id),
       moved AS (UPDATE storage.index_chunks c SET version = grave.id FROM grave WHERE c.id = ANY ($2))
       DELETE FROM storage.index_vectors
       WHERE space = ANY (ARRAY(SELECT id FROM storage.index_spaces WHERE collection = $1)) AND chunk = ANY ($2)`,
      [collection, stale.map((chunk) => chunk.id)],
    );
  }

  private async insertChunks(sql: Sql, id: string, { collection, offset, chunks }: Part): Promise<void> {
    await sql.query(
      `WITH added AS (
         INSERT INTO storage.index_chunks (collection, version, position, length, body)
         SELECT $1, $2, $3::integer + n - 1, length, body
         FROM unnest($4::integer[], $5::text[]) WITH ORDINALITY given (length, body, n)
         ON CONFLICT (version, position) DO NOTHING RETURNING id, position, length)
       INSERT INTO storage.index_loose_terms SELECT $1, id, length, ($6::bytea[])[position - $3 + 1] FROM added`,
      [
        collection,
        id,
        offset,
        chunks.map(({ length }) => length),
        chunks.map(({ body }) => body),
        chunks.map(({ terms }) => terms),
      ],
    );
  }

  private async finish(sql: Sql, id: string, key: Buffer, part: Part): Promise<void> {
    const [found] = await sql.query<{ size: number }>(
      `UPDATE storage.index_versions SET state = 'current', metadata = $2, labels = $3 WHERE id = $1
       RETURNING (SELECT count(*)::integer FROM storage.index_chunks WHERE version = $1) AS size`,
      [id, JSON.stringify(part.metadata), labelsOf(part.collection, part.metadata).flat()],
    );
    const expected = part.offset + part.chunks.length;
    if (found?.size !== expected) {
      throw new FerruleError(
        'conflict',
        `A part of version ${part.version} is missing: ${found?.size} of its ${expected} chunks were written. Send all parts again.`,
      );
    }
    await this.settle(sql, key, part.version, id);
    await this.vectors.record(
      sql,
      `SELECT s.id, c.id FROM storage.index_spaces s, storage.index_chunks c WHERE s.collection = $1 AND c.version = $2`,
      [part.collection, id],
    );
  }

  private async settle(sql: Sql, key: Buffer, version: number, spared: string | null): Promise<void> {
    await sql.query(
      `WITH marked AS (UPDATE storage.index_documents SET settled = greatest(settled, $2) WHERE key = $1)
       UPDATE storage.index_versions SET state = 'dead'
       WHERE document = $1 AND version <= $2 AND state <> 'dead' AND id IS DISTINCT FROM $3`,
      [key, version, spared],
    );
  }
}
