import {
  durationMs,
  type JsonObject,
  limits,
  type ListRuns,
  type Run,
  type RunStatus,
} from '@ferrule/contracts';
import { columnsOf, Database, GroupCommit, type Sql, whereGiven } from '@ferrule/database';
import { Settings } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { type Created, type Entry, journalFormat } from '../journal/entries.js';
import { isBeingErased, wasErased } from '../users/tombstones.js';
import {
  headerColumns,
  type HeaderRow,
  type RunHeader,
  type RunSummary,
  toHeader,
  toRun,
} from './run-view.js';
import { isSessionBusy, lockSession } from './session-order.js';

export interface NewRun {
  header: Omit<RunHeader, 'key'>;
  /** A digest of the request, which tells a repeat from another request with the same id. */
  fingerprint: string;
  summary: RunSummary;
  created: Created & Entry;
  /** Given when this replica has a slot for the run: it is then born leased and started, unless its session is busy. */
  started?: Entry;
}

export interface Insertion {
  key: string;
  placement: 'held' | 'due' | 'behind_session';
}

export interface StoredRun {
  key: string;
  seq: number;
  fingerprint: string;
  /** Whether it has been woken since it last looked, so that what it waits for may be over. */
  woken: boolean;
  run: Run;
}

type RunRow = HeaderRow & {
  seq: number;
  fingerprint: string;
  woken: boolean;
  status: RunStatus;
  summary: string;
};
type Wanted = [tenant: string, id: string];
type Placed = NewRun & Pick<Insertion, 'placement'>;

const selectRuns = `SELECT ${headerColumns}, seq, fingerprint, wakes > seen_wakes AS woken, status, summary FROM orchestrator.runs`;

/** The limit makes each a look-up in the index, whatever the planner believes about the table's size. */
const findRuns = `
  SELECT found.*, place::integer - 1 AS place
  FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted(tenant, id, place),
       LATERAL (${selectRuns} WHERE tenant = wanted.tenant AND id = wanted.id LIMIT 1) found`;

/** Looks in the stored JSON, less the names of its fields. The parameter is text as JSON spells it. */
const holdsText = (
  parameter: string,
) => `strpos(lower(concat_ws(' ', id, trace_id, user_id, session_id, metadata,
  regexp_replace(
    left(summary, 16000) || (SELECT left(entries, 16000) FROM orchestrator.journal WHERE run_key = key ORDER BY seq LIMIT 1),
    '"\\w+":', '', 'g'))), lower(${parameter})) > 0`;

function toStored(row: RunRow): StoredRun {
  const run = toRun(toHeader(row), row.status, JSON.parse(row.summary) as RunSummary);
  return {
    key: row.key,
    seq: row.seq,
    fingerprint: row.fingerprint,
    woken: row.woken,
    run,
  };
}

/** The metadata's top-level values in the form that `runs.list` filters by. */
export function labelsOf(metadata: JsonObject): string[] {
  return Object.entries(metadata).flatMap(([name, value]) =>
    typeof value === 'object' ? [] : JSON.stringify([name, String(value)]),
  );
}

type Column = [name: string, type: string, valueOf: (run: Placed) => unknown];

/** These go into the table as they are. */
const plainColumns: Column[] = [
  ['tenant', 'text', ({ header }) => header.tenant],
  ['id', 'text', ({ header }) => header.id],
  ['fingerprint', 'text', ({ fingerprint }) => fingerprint],
  ['agent', 'text', ({ header }) => header.agent],
  ['agent_version', 'integer', ({ header }) => header.agentVersion],
  ['workflow', 'text', ({ header }) => header.workflow],
  ['workflow_version', 'integer', ({ header }) => header.workflowVersion],
  ['tool', 'text', ({ header }) => header.tool],
  ['parent_id', 'text', ({ header }) => header.parentId],
  ['session_id', 'text', ({ header }) => header.sessionId],
  ['user_id', 'text', ({ header }) => header.userId],
  ['trace_id', 'text', ({ header }) => header.traceId],
  ['metadata', 'text', ({ header }) => JSON.stringify(header.metadata)],
  ['created_at', 'timestamptz', ({ header }) => header.createdAt],
  ['summary', 'text', ({ summary }) => JSON.stringify(summary)],
];

const columns: Column[] = [
  ...plainColumns,
  ['labels', 'json', ({ header }) => JSON.stringify(labelsOf(header.metadata))],
  [
    'ancestors',
    'text',
    ({ created: { parent } }) => parent && `{${parent.ancestors.map(({ key }) => key).join()}}`,
  ],
  ['placement', 'text', ({ placement }) => placement],
  [
    'entries',
    'text',
    ({ created, started, placement }) =>
      JSON.stringify(placement === 'held' ? [created, started] : [created]),
  ],
];

const namesOf = (some: Column[]) => some.map(([name]) => name).join(', ');

const insertion = (leaseMs: number) => `
  WITH batch AS (
    SELECT * FROM unnest(${columns.map(([, type], index) => `$${index + 1}::${type}[]`).join(', ')}) AS b(${namesOf(columns)})),
  inserted AS (
    INSERT INTO orchestrator.runs (${namesOf(plainColumns)}, labels, ancestors, usage, format, held, status, seq, due_at)
    SELECT ${namesOf(plainColumns)}, ARRAY(SELECT json_array_elements_text(labels)), ancestors::bigint[],
           summary::jsonb->'usage', ${journalFormat}, placement = 'held',
           CASE placement WHEN 'held' THEN 'running' ELSE 'queued' END,
           CASE placement WHEN 'held' THEN 2 ELSE 1 END,
           CASE placement WHEN 'held' THEN now() + interval '${leaseMs} milliseconds' WHEN 'due' THEN now() END
    FROM batch WHERE NOT ${wasErased('batch.tenant', 'batch.id')} AND NOT ${isBeingErased('batch.tenant', 'batch.user_id')}
    ON CONFLICT (tenant, id) DO NOTHING RETURNING key, tenant, id, seq, epoch),
  journalled AS (
    INSERT INTO orchestrator.journal SELECT key, seq, epoch, tenant, entries FROM inserted JOIN batch USING (tenant, id))
  SELECT key, tenant, id FROM inserted`;

@Injectable()
export class RunsRepository {
  private readonly insertions = new GroupCommit((batch: Placed[]) => this.insertAll(batch), {
    maxItems: 64,
  });
  private readonly lookUps = new GroupCommit((batch: Wanted[]) => this.findAll(batch), { maxItems: 64 });

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** Gives nothing when the tenant has or had a run with this id, or the user is being erased. */
  insert(run: NewRun): Promise<Insertion | undefined> {
    const { tenant, sessionId } = run.header;
    const placement = run.started ? 'held' : 'due';
    if (sessionId === undefined) return this.insertions.add({ ...run, placement });
    return this.database.transaction(async (sql) => {
      await lockSession(sql, tenant, sessionId);
      const busy = await isSessionBusy(sql, tenant, sessionId);
      return (await this.insertAll([{ ...run, placement: busy ? 'behind_session' : placement }], sql))[0];
    });
  }

  /** Shares a query with other callers, but never one that was sent before this call. */
  find(tenant: string, id: string): Promise<StoredRun | undefined> {
    return this.lookUps.add([tenant, id]);
  }

  /** Newest first, and one more than the limit if there is one. `lookedTo` is where a search for text stopped short. */
  async list(tenant: string, filter: ListRuns): Promise<{ found: StoredRun[]; lookedTo?: string }> {
    const ago = (duration?: string) => duration && new Date(Date.now() - durationMs(duration));
    const { where, values } = whereGiven({
      'tenant =': filter.allTenants ? undefined : tenant,
      'id =': filter.runId,
      'trace_id =': filter.traceId,
      'agent =': filter.agent,
      'workflow =': filter.workflow,
      'parent_id =': filter.parentId,
      'status =': filter.status,
      'session_id =': filter.sessionId,
      'user_id =': filter.userId,
      'created_at >': ago(filter.newerThan),
      'created_at <': ago(filter.olderThan),
      'labels @>': filter.metadata && labelsOf(filter.metadata),
      'key <': filter.cursor,
    });
    let conditions = where || 'true';
    let lookedTo: string | undefined;
    if (filter.text !== undefined) {
      const [last] = await this.database.query<{ key: string }>(
        `SELECT key FROM orchestrator.runs WHERE ${conditions} ORDER BY key DESC OFFSET ${limits.runsInSearch - 1} LIMIT 1`,
        values,
      );
      lookedTo = last?.key;
      conditions += ` AND key >= $${values.length + 1} AND ${holdsText(`$${values.length + 2}`)}`;
      values.push(lookedTo ?? 0, JSON.stringify(filter.text).slice(1, -1));
    }
    const rows = await this.database.query<RunRow>(
      `${selectRuns} WHERE ${conditions} ORDER BY key DESC LIMIT ${filter.limit + 1}`,
      values,
    );
    const found = rows.map((row) => {
      const stored = toStored(row);
      return filter.allTenants ? { ...stored, run: { ...stored.run, tenant: row.tenant } } : stored;
    });
    return { found, lookedTo };
  }

  private async findAll(batch: Wanted[]): Promise<(StoredRun | undefined)[]> {
    const rows = await this.database.prepared<RunRow & { place: number }>(
      'find-runs',
      findRuns,
      columnsOf(batch),
    );
    const found = new Map(rows.map((row) => [row.place, toStored(row)]));
    return batch.map((_, place) => found.get(place));
  }

  private async insertAll(batch: Placed[], transaction?: Sql): Promise<(Insertion | undefined)[]> {
    const identify = ({ tenant, id }: { tenant: string; id: string }) => `${tenant}/${id}`;
    // Of several with one id, only the first is sent: the others are repeats of it, or conflicts.
    const firsts = new Map(batch.toReversed().map((run) => [identify(run.header), run]));
    type Inserted = { key: string; tenant: string; id: string };
    const values = columnsOf(
      [...firsts.values()].toReversed().map((run) => columns.map(([, , valueOf]) => valueOf(run))),
    );
    const statement = insertion(this.settings.leaseMs);
    const rows = await (transaction?.query<Inserted>(statement, values) ??
      this.database.prepared<Inserted>('insert-runs', statement, values));
    const keys = new Map(rows.map((row) => [firsts.get(identify(row)), row.key]));
    return batch.map((run) => {
      const key = keys.get(run);
      return key === undefined ? undefined : { key, placement: run.placement };
    });
  }
}
