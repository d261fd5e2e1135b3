import { type NamedBlobs, namedBlobsIn, type ReplyOf, type ValidRequest } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Injectable } from '@nestjs/common';

const lookedAtOnce = 1000;
const deletedAtOnce = 20;

/** A blob goes in three steps: it is put in doubt, nothing is found to name it, and nobody has read it meanwhile. */
@Injectable()
export class DoubtsRepository {
  constructor(private readonly database: Database) {}

  async release(tenant: string, { owned, named }: ValidRequest<'blobs.release'>): Promise<void> {
    await this.database.query(
      `UPDATE storage.blobs SET released = released OR id = ANY ($2), named_at = NULL
       WHERE tenant = $1 AND id = ANY ($2::text[] || $3::text[])`,
      [tenant, owned, named],
    );
  }

  /** One that was found to be named is left alone for a month, or until a run that names it goes. */
  async doubt(
    tenant: string,
    { after, olderThanMs }: ValidRequest<'blobs.doubt'>,
  ): Promise<ReplyOf<'blobs.doubt'>> {
    const [step] = await this.database.query<ReplyOf<'blobs.doubt'>>(
      `WITH step AS (SELECT id FROM storage.blobs WHERE tenant = $1 AND id > $2 ORDER BY id LIMIT $3),
       doubted AS (
         UPDATE storage.blobs SET doubted_at = now()
         WHERE tenant = $1 AND id = ANY (ARRAY(SELECT id FROM step)) AND expires_at IS NULL AND doubted_at IS NULL
           AND (released OR created_at < now() - $4 * interval '1 millisecond')
           AND (named_at IS NULL OR named_at < now() - interval '30 days') RETURNING 1)
       SELECT (SELECT max(id) FROM step) AS next, to_json(now()) AS at, EXISTS (SELECT FROM doubted)
         OR EXISTS (SELECT FROM storage.blobs WHERE tenant = $1 AND doubted_at IS NOT NULL) AS "anyInDoubt"`,
      [tenant, after, lookedAtOnce, olderThanMs],
    );
    if (!step) throw new Error('The query returned no row.');
    return step;
  }

  async spare(tenant: string, ids: string[]): Promise<void> {
    await this.database.query(
      `UPDATE storage.blobs SET doubted_at = NULL, named_at = now()
       WHERE tenant = $1 AND id = ANY ($2) AND doubted_at IS NOT NULL`,
      [tenant, ids],
    );
  }

  /** Tells whether none is left. */
  async deleteDoubted(tenant: string, at: string): Promise<boolean> {
    const rows = await this.database.query(
      `DELETE FROM storage.blobs WHERE tenant = $1 AND id = ANY (ARRAY(
         SELECT id FROM storage.blobs WHERE tenant = $1 AND doubted_at <= $2 LIMIT $3 FOR UPDATE SKIP LOCKED)) RETURNING 1`,
      [tenant, at, deletedAtOnce],
    );
    return rows.length < deletedAtOnce;
  }

  /** Earlier versions count too, since runs pin them. */
  namedByDefinitions(tenant: string, after: string): Promise<NamedBlobs> {
    const [kind = '', name = '', version = '0'] = after.split('/');
    return namedBlobsIn(
      this.database,
      `SELECT concat_ws('/', kind, name, version) AS place, body AS text FROM storage.definition_versions
        WHERE tenant = $1 AND (kind, name, version) > ($2, $3, $4) ORDER BY kind, name, version LIMIT 50`,
      [tenant, kind, name, version],
    );
  }
}
