import { type NamedBlobs, namedBlobsIn } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Injectable } from '@nestjs/common';
import { endedAtInSummary } from '../runs/run-view.js';
import { isUnfinished } from '../runs/session-order.js';

export interface ExpiredRun {
  key: string;
  id: string;
  metadata: string;
}

const lookedAtOnce = 1000;
const runsAtOnce = 20;
const journalsAtOnce = 100;

/** The summary's own `endedAt` is its last. It is not parsed, since PostgreSQL refuses JSON that holds NUL. */
const endedBefore = (time: string) => `(NOT ${isUnfinished} AND ${endedAtInSummary} COLLATE "C" < ${time})`;

@Injectable()
export class ExpiringRunsRepository {
  constructor(private readonly database: Database) {}

  /**
   * Of the runs after a key, a few that ended before `time`, as their team's top run did, with no run of the team
   * unfinished. `next` is absent after the tenant's last run. It walks the table, so that runs need no further index.
   */
  async expired(tenant: string, time: Date, after: string): Promise<{ runs: ExpiredRun[]; next?: string }> {
    const [{ last } = { last: null }] = await this.database.query<{ last: string | null }>(
      `SELECT max(key) AS last FROM (SELECT key FROM orchestrator.runs WHERE tenant = $1 AND key > $2 ORDER BY key LIMIT $3) step`,
      [tenant, after, lookedAtOnce],
    );
    if (last === null) return { runs: [] };
    const runs = await this.database.query<ExpiredRun>(
      `SELECT key, id, metadata FROM orchestrator.runs run
       WHERE tenant = $1 AND key > $2 AND key <= $3 AND created_at < $4 AND ${endedBefore('$5')}
         AND NOT EXISTS (SELECT FROM orchestrator.runs WHERE key = run.ancestors[1] AND NOT ${endedBefore('$5')} OFFSET 0)
         AND NOT EXISTS (
           SELECT FROM orchestrator.runs WHERE ancestors @> ARRAY[coalesce(run.ancestors[1], run.key)] AND ${isUnfinished} OFFSET 0)
       ORDER BY key LIMIT $6`,
      [tenant, after, last, time, time.toISOString(), runsAtOnce],
    );
    return { runs, next: runs[runsAtOnce - 1]?.key ?? last };
  }

  async oldestUnfinishedMs(tenant: string): Promise<number> {
    const [row] = await this.database.query<{ created_at: Date }>(
      `SELECT created_at FROM orchestrator.runs WHERE tenant = $1 AND ${isUnfinished} ORDER BY key LIMIT 1`,
      [tenant],
    );
    return row ? Date.now() - row.created_at.getTime() : 0;
  }

  namedBlobs(tenant: string, after: string): Promise<NamedBlobs> {
    return namedBlobsIn(
      this.database,
      `SELECT key AS place, text FROM (
          SELECT key, metadata FROM orchestrator.runs WHERE tenant = $1 AND key > $2 ORDER BY key LIMIT $3) run,
        LATERAL (SELECT metadata AS text UNION ALL SELECT entries FROM orchestrator.journal WHERE run_key = run.key) texts ORDER BY key`,
      [tenant, after, journalsAtOnce],
    );
  }
}
