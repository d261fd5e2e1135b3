import { type BlobReference, FerruleError } from '@ferrule/contracts';
import { Database, type Sql } from '@ferrule/database';
import { Injectable } from '@nestjs/common';

export interface StoredObject {
  key: string;
  digest: string;
}

export interface NewPart {
  id: string;
  start: number;
  data: Buffer;
  complete: boolean;
  /** Whether the blob expires in an hour. An incomplete one always does. */
  temporary: boolean;
  /** Given when the bytes have been written to S3. */
  object?: StoredObject;
}

export interface FoundBlob {
  reference: BlobReference;
  complete: boolean;
  /** The part that holds the offset, unless that is past the end. */
  part?: { start: number; content: Buffer | StoredObject };
}

interface BlobRow {
  id: string;
  media_type: string;
  name: string | null;
  size: number;
}

interface PartRow {
  start: number | null;
  data: Buffer | null;
  object: string;
  digest: string;
}

function toReference({ id, media_type, name, size }: BlobRow): BlobReference {
  return { blob: id, mediaType: media_type, size, ...(name !== null && { name }) };
}

const expiredAtOnce = 1000;
const expiry = `CASE WHEN $6 OR NOT $5 THEN now() + interval '1 hour' END`;

@Injectable()
export class BlobsRepository {
  constructor(private readonly database: Database) {}

  /** Gives nothing if the id is taken. */
  create(
    tenant: string,
    part: NewPart,
    details: { mediaType: string; name?: string },
  ): Promise<BlobReference | undefined> {
    const insert = `INSERT INTO storage.blobs (tenant, id, size, complete, expires_at, media_type, name)
                    VALUES ($1, $2, $4, $5, ${expiry}, $10, $11) ON CONFLICT DO NOTHING`;
    return this.addPart(insert, tenant, part, [details.mediaType, details.name]);
  }

  /** Gives nothing unless the blob is incomplete and ends where the part starts. */
  extend(tenant: string, part: NewPart): Promise<BlobReference | undefined> {
    const update = `UPDATE storage.blobs SET size = size + $4, complete = $5, expires_at = ${expiry}
                    WHERE tenant = $1 AND id = $2 AND size = $3 AND NOT complete`;
    return this.addPart(update, tenant, part, []);
  }

  /** Whoever looks at a blob may be about to name it, so this takes it out of retention's present round. */
  async find(tenant: string, id: string, offset: number): Promise<FoundBlob | undefined> {
    const [row] = await this.database.query<BlobRow & PartRow & { complete: boolean; doubted: boolean }>(
      `SELECT id, media_type, name, size, complete, doubted_at IS NOT NULL AS doubted, part.*
       FROM storage.blobs LEFT JOIN LATERAL (
         SELECT start, data, object, digest FROM storage.blob_parts
         WHERE tenant = $1 AND id = $2 AND start <= $3 AND $3 < size ORDER BY start DESC LIMIT 1) part ON true
       WHERE tenant = $1 AND id = $2`,
      [tenant, id, offset],
    );
    if (!row) return undefined;
    if (row.doubted) {
      const spare = 'UPDATE storage.blobs SET doubted_at = NULL WHERE tenant = $1 AND id = $2 RETURNING 1';
      if ((await this.database.query(spare, [tenant, id])).length === 0) return undefined;
    }
    const { complete, start, data, object: key, digest } = row;
    const part = start === null ? undefined : { start, content: data ?? { key, digest } };
    return { reference: toReference(row), complete, part };
  }

  async delete(tenant: string, ids: string[]): Promise<void> {
    await this.database.query('DELETE FROM storage.blobs WHERE tenant = $1 AND id = ANY($2)', [tenant, ids]);
  }

  /** Deletes some, and tells whether there may be more. */
  async deleteExpired(): Promise<boolean> {
    const rows = await this.database.query(
      `DELETE FROM storage.blobs WHERE (tenant, id) IN (
         SELECT tenant, id FROM storage.blobs WHERE expires_at < now() LIMIT $1 FOR UPDATE SKIP LOCKED)
       RETURNING 1`,
      [expiredAtOnce],
    );
    return rows.length === expiredAtOnce;
  }

  private addPart(
    writeBlob: string,
    tenant: string,
    { id, start, data, complete, temporary, object }: NewPart,
    more: unknown[],
  ): Promise<BlobReference | undefined> {
    const content = object ? [null, object.key, object.digest] : [data, null, null];
    const write = async (sql: Sql) => {
      const [row] = await sql.query<BlobRow>(
        `WITH blob AS (${writeBlob} RETURNING *),
         part AS (
           INSERT INTO storage.blob_parts (tenant, id, start, data, object, digest)
           SELECT tenant, id, $3::integer, $7::bytea, $8::text, $9::text FROM blob WHERE $4::integer > 0)
         SELECT id, media_type, name, size FROM blob`,
        [tenant, id, start, data.length, complete, temporary, ...content, ...more],
      );
      return row && toReference(row);
    };
    if (!object) return write(this.database);
    return this.database.transaction(async (sql) => {
      const reference = await write(sql);
      // Without a blob it is rubbish at once. An older one may be in the hands of the sweep.
      const adopted = await sql.query(
        `UPDATE storage.blob_objects SET tenant = $2, blob = $3, due_at = now()
         WHERE key = $1 AND created_at > now() - interval '30 minutes' RETURNING 1`,
        [object.key, tenant, reference?.blob],
      );
      if (adopted.length === 0) throw new FerruleError('unavailable', 'Storing the part took too long.');
      return reference;
    });
  }
}
