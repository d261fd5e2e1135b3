import { type NamedBlobs, namedBlobsIn } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Injectable } from '@nestjs/common';

const rowsAtOnce = 500;

@Injectable()
export class RetentionRepository {
  constructor(private readonly database: Database) {}

  namedByIngestions(tenant: string, { after }: { after: string }): Promise<NamedBlobs> {
    return namedBlobsIn(
      this.database,
      `SELECT key AS place, source AS text FROM rag_indexer.ingestions
       WHERE tenant = $1 AND key > $2 AND ended_at IS NULL ORDER BY key LIMIT ${rowsAtOnce}`,
      [tenant, after || '0'],
    );
  }

  namedByDocuments(tenant: string, { after }: { after: string }): Promise<NamedBlobs> {
    const [corpus = '', ...id] = after.split('/');
    return namedBlobsIn(
      this.database,
      `SELECT corpus || '/' || id AS place, record AS text FROM rag_indexer.documents
       WHERE tenant = $1 AND (corpus, id) > ($2, $3) ORDER BY corpus, id LIMIT ${rowsAtOnce}`,
      [tenant, corpus, id.join('/')],
    );
  }

  /** Gives the key to go on from, unless none was left. */
  async deleteIngestions(ageMs: number, after: string): Promise<string | undefined> {
    const [row] = await this.database.query<{ last: string | null }>(
      `WITH gone AS (
         DELETE FROM rag_indexer.ingestions WHERE key = ANY (ARRAY(
           SELECT key FROM rag_indexer.ingestions WHERE key > $2 AND ended_at < now() - $1 * interval '1 millisecond'
           ORDER BY key LIMIT ${rowsAtOnce} FOR UPDATE SKIP LOCKED)) RETURNING key)
       SELECT max(key) AS last FROM gone`,
      [ageMs, after],
    );
    return row?.last ?? undefined;
  }
}
