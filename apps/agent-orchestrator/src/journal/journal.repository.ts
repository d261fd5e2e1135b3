import {
  FerruleError,
  isFinal,
  retrying,
  type RunStatus,
  betweenFaultPoints,
  internalSubjects,
} from '@ferrule/contracts';
import { columnsOf, Database, GroupCommit, type Sql, textColumnsOf } from '@ferrule/database';
import { Injectable } from '@nestjs/common';
import type { Lease, Signals } from '../executor/lease.js';
import type { RunSummary } from '../runs/run-view.js';
import { lockSession, releaseNextInSession } from '../runs/session-order.js';
import { type Entry, journalFormat } from './entries.js';

export interface Append {
  lease: Lease;
  /** The journal's last `seq` before these entries, of which there may be none. */
  afterSeq: number;
  entries: Entry[];
  status: RunStatus;
  summary: RunSummary;
  /** Gives up the lease. The run is due after `dueInMs`, if given, and at once if its wakes have passed `unlessWokenSince`. */
  release?: { dueInMs?: number; unlessWokenSince?: number; queue?: string; waitingSince?: number };
  /** A finished run's message for the results stream. */
  result?: { subject: string; body: string; traceparent: string };
  /** Whether the run's parent should look at it. */
  wakesParent?: boolean;
}

/** An append as the statement's columns, serialised once however often it is tried. */
interface Row {
  /** The entries, the summary, its usage and the result. */
  json: [string | undefined, string, string, string | undefined];
  plain: [key: string, epoch: number, ...rest: unknown[]];
}

export type RunKey = Pick<Lease['run'], 'tenant' | 'sessionId' | 'key'>;

const turnsAtOnce = 5;

const appendAll = `
  WITH moved AS (
    UPDATE orchestrator.runs r
    SET seq = b.next_seq, status = b.status, summary = b.summary, usage = b.usage::jsonb, held = NOT b.releases, takeovers = 0,
        waits_for = b.queue, waiting_since = to_timestamp(b.waiting_since / 1000),
        seen_wakes = CASE WHEN b.queue LIKE 'resume:%' AND NOT r.cancel_requested THEN r.wakes ELSE coalesce(b.wakes, r.seen_wakes) END,
        due_at = CASE WHEN NOT b.releases THEN r.due_at
                      WHEN r.wakes > b.wakes AND (r.cancel_requested OR b.queue IS NULL OR b.queue NOT LIKE 'resume:%') THEN now()
                      ELSE now() + b.due_in_ms * interval '1 millisecond' END
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[],
                $5::bigint[], $6::integer[], $7::integer[], $8::integer[], $9::text[], $10::boolean[], $11::float8[],
                $12::integer[], $13::text[], $14::float8[], $15::text[], $16::text[], $17::boolean[])
         AS b(entries, summary, usage, result,
              key, epoch, seq, next_seq, status, releases, due_in_ms,
              wakes, queue, waiting_since, subject, traceparent, wakes_parent)
    WHERE r.key = b.key AND r.epoch = b.epoch AND r.seq = b.seq AND r.held
    RETURNING r.key, r.tenant, r.seq, r.epoch, r.wakes, r.cancel_requested, b.entries, b.subject, b.result, b.traceparent,
              CASE WHEN b.wakes_parent THEN r.parent_id END AS parent_id),
  journalled AS (
    INSERT INTO orchestrator.journal SELECT key, seq, epoch, tenant, entries FROM moved WHERE entries IS NOT NULL),
  sent AS (
    INSERT INTO orchestrator.outbox (tenant, stream, subject, body, traceparent)
    SELECT tenant, 'results', subject, result, traceparent FROM moved WHERE result IS NOT NULL
    UNION ALL
    SELECT tenant, 'work', '${internalSubjects.work}', json_build_object('tenant', tenant, 'runId', parent_id)::text, NULL
    FROM moved WHERE parent_id IS NOT NULL)
  SELECT key, epoch, wakes, cancel_requested AS "cancelRequested" FROM moved`;

function toRow({ lease, afterSeq, entries, status, summary, release, result, wakesParent }: Append): Row {
  const text = entries.length > 0 ? JSON.stringify(entries) : undefined;
  return {
    json: [text, JSON.stringify(summary), JSON.stringify(summary.usage), result?.body],
    plain: [
      lease.run.key,
      lease.epoch,
      afterSeq,
      afterSeq + entries.length,
      status,
      release !== undefined,
      release?.dueInMs,
      release?.unlessWokenSince,
      release?.queue,
      release?.waitingSince,
      result?.subject,
      result?.traceparent,
      wakesParent,
    ],
  };
}

/** Every reader comes through here, so that none takes entries of a later format for what they are not. */
function entriesOf(rows: { id: string; format: number; entries: string }[]): Entry[] {
  const later = rows.find(({ format }) => format > journalFormat);
  if (later)
    throw new FerruleError('unavailable', `The run "${later.id}" was started by a later version of Ferrule.`);
  return rows.flatMap(({ entries }) => JSON.parse(entries) as Entry[]);
}

/** The append-only record of each run. One row holds the entries of one append, under the `seq` of the last. */
@Injectable()
export class JournalRepository {
  private readonly appends = new GroupCommit((rows: Row[]) => this.write(rows), {
    maxWeight: 4 * 1024 * 1024,
    weigh: ({ json: [entries] }) => entries?.length ?? 0,
  });

  constructor(private readonly database: Database) {}

  /**
   * Succeeds only for the run's current epoch and seq, and gives nothing when the lease has been lost.
   * Shares a commit with other runs' appends, and waits out an outage until `signal` is aborted.
   */
  append(append: Append, signal: AbortSignal): Promise<Signals | undefined> {
    const row = toRow(append);
    const { tenant, sessionId } = append.lease.run;
    const endsTurn = sessionId !== undefined && isFinal(append.status);
    const attempt = async (count: number) => {
      const signals = await (endsTurn ? this.endTurn(row, tenant, sessionId) : this.appends.add(row));
      return signals ?? (count > 1 ? this.readBack(append) : undefined);
    };
    const point = () => `commit journal ${append.entries.at(-1)?.type ?? 'release'}`;
    return betweenFaultPoints(point, () => retrying(attempt, { signal }));
  }

  /** For statements that lock many runs, which could deadlock with a batch of appends. */
  betweenAppends<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.appends.exclusive(work);
  }

  async read(key: string, afterSeq = 0, appends: number | null = null): Promise<Entry[]> {
    const rows = await this.database.query<{ id: string; format: number; entries: string }>(
      `SELECT r.id, r.format, j.entries FROM orchestrator.journal j JOIN orchestrator.runs r ON r.key = j.run_key
       WHERE j.run_key = $1 AND j.seq > $2 ORDER BY j.seq LIMIT $3`,
      [key, afterSeq, appends],
    );
    return entriesOf(rows).filter(({ seq }) => seq > afterSeq);
  }

  /** The runs before this one in its session, newest first, each with its journal. Reads a few at a time. */
  async *earlierTurns({ tenant, sessionId, key }: RunKey): AsyncGenerator<{ key: string; entries: Entry[] }> {
    for (let before = key; sessionId !== undefined;) {
      const rows = await this.database.query<{ key: string; id: string; format: number; appends: string[] }>(
        `SELECT key, id, format, ARRAY(SELECT entries FROM orchestrator.journal WHERE run_key = turn.key ORDER BY seq) AS appends
         FROM (SELECT key, id, format FROM orchestrator.runs WHERE tenant = $1 AND session_id = $2 AND key < $3 ORDER BY key DESC LIMIT $4) turn
         ORDER BY key DESC`,
        [tenant, sessionId, before, turnsAtOnce],
      );
      for (const { appends, ...run } of rows)
        yield {
          key: (before = run.key),
          entries: entriesOf(appends.map((entries) => ({ ...run, entries }))),
        };
      if (rows.length < turnsAtOnce) return;
    }
  }

  private async write(rows: Row[], transaction?: Sql): Promise<(Signals | undefined)[]> {
    type Moved = Signals & { key: string; epoch: number };
    const columns = [
      ...textColumnsOf(rows.map(({ json }) => json)),
      ...columnsOf(rows.map(({ plain }) => plain)),
    ];
    const moved = await (transaction?.query<Moved>(appendAll, columns) ??
      this.database.prepared<Moved>('append', appendAll, columns));
    // A replica can hold a run anew while its stale hold still has an append in the same batch.
    const byHold = new Map(moved.map((signals) => [`${signals.key}/${signals.epoch}`, signals]));
    return rows.map(({ plain: [key, epoch] }) => byHold.get(`${key}/${epoch}`));
  }

  private endTurn(row: Row, tenant: string, sessionId: string): Promise<Signals | undefined> {
    return this.database.transaction(async (sql) => {
      await lockSession(sql, tenant, sessionId);
      const [signals] = await this.write([row], sql);
      if (signals) await releaseNextInSession(sql, tenant, sessionId);
      return signals;
    });
  }

  /** A repeat is refused also when the attempt before it was committed and only its answer was lost. */
  private async readBack({ lease, afterSeq, entries }: Append): Promise<Signals | undefined> {
    const [signals] = await this.database.query<Signals>(
      `SELECT wakes, cancel_requested AS "cancelRequested" FROM orchestrator.runs r
       WHERE key = $1 AND epoch = $2 AND seq = $3`,
      [lease.run.key, lease.epoch, afterSeq + entries.length],
    );
    return signals;
  }
}
