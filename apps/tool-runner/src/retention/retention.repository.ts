import { type NamedBlobs, namedBlobsIn } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Injectable } from '@nestjs/common';

const rowsAtOnce = 200;

@Injectable()
export class RetentionRepository {
  constructor(private readonly database: Database) {}

  namedByCalls(tenant: string, { after }: { after: string }): Promise<NamedBlobs> {
    return namedBlobsIn(
      this.database,
      `SELECT call_id AS place, concat(arguments, result, late_results) AS text FROM tool_runner.calls
       WHERE tenant = $1 AND call_id > $2 ORDER BY call_id LIMIT ${rowsAtOnce}`,
      [tenant, after],
    );
  }

  namedBySnapshots(tenant: string, { after }: { after: string }): Promise<NamedBlobs> {
    return namedBlobsIn(
      this.database,
      `SELECT key AS place, blob AS text FROM tool_runner.file_snapshots
       WHERE tenant = $1 AND key > $2 ORDER BY key LIMIT ${rowsAtOnce}`,
      [tenant, after || '0'],
    );
  }

  /** The next runs whose every snapshot is older than this. */
  async runsWithOldSnapshots(tenant: string, ageMs: number, after: string): Promise<string[]> {
    const rows = await this.database.query<{ run_id: string }>(
      `SELECT run_id FROM tool_runner.file_snapshots WHERE tenant = $1 AND run_id > $3 GROUP BY run_id
       HAVING max(created_at) < now() - $2 * interval '1 millisecond' ORDER BY run_id LIMIT ${rowsAtOnce}`,
      [tenant, ageMs, after],
    );
    return rows.map(({ run_id }) => run_id);
  }

  snapshotsOf(tenant: string, runId: string, count: number): Promise<{ key: string; blob: string | null }[]> {
    return this.database.query(
      'SELECT key, blob FROM tool_runner.file_snapshots WHERE tenant = $1 AND run_id = $2 LIMIT $3',
      [tenant, runId, count],
    );
  }

  async deleteSnapshots(keys: readonly string[]): Promise<void> {
    await this.database.query('DELETE FROM tool_runner.file_snapshots WHERE key = ANY ($1)', [keys]);
  }

  /** A tombstone refuses an order that was still on its way, which none is after a week. Tells whether any went. */
  async deleteTombstones(): Promise<boolean> {
    const rows = await this.database.query(
      `DELETE FROM tool_runner.calls WHERE (tenant, call_id) IN (
         SELECT tenant, call_id FROM tool_runner.calls WHERE run_id = '' AND created_at < now() - interval '7 days'
         LIMIT 1000 FOR UPDATE SKIP LOCKED) RETURNING 1`,
    );
    return rows.length > 0;
  }
}
