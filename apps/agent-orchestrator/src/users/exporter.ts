import { ServiceClient } from '@ferrule/bus';
import {
  allItems,
  type ExportUnit,
  jsonBytes,
  limits,
  type Page,
  type UserRecord,
  type ValidRequest,
} from '@ferrule/contracts';
import { Injectable } from '@nestjs/common';
import { eventOf } from '../journal/event-of.js';
import { JournalRepository } from '../journal/journal.repository.js';
import { RunsRepository } from '../runs/runs.repository.js';
import { contentsOf } from './run-contents.js';
import { UserRunsRepository } from './user-runs.repository.js';

interface User {
  tenant: string;
  userId: string;
}

/** Gives the first unit whose key is above `after`. */
type Source = (user: User, after: string) => Promise<ExportUnit | undefined>;

const callsAtOnce = 20;
const pageWithinMs = 3000;

const recordsOf = (type: UserRecord['type'], items: readonly UserRecord['data'][]) =>
  items.map((data) => ({ type, data }));

/** Pages through what each service keeps about a user. A cursor is a source, a key in it, and a number of records. */
@Injectable()
export class Exporter {
  private readonly sources: readonly Source[] = [
    (user, after) => this.nextRun(user, after),
    ...(['memories.export', 'observations.export', 'notes.export', 'schedules.export'] as const).map(
      (name): Source =>
        async ({ tenant, userId }, after) =>
          (await this.services.call(name, { userId, after }, { tenant })).unit,
    ),
    async ({ tenant, userId }, after) => {
      if (after !== '0') return undefined;
      const tokens = await allItems((cursor) =>
        this.services.call('tokens.list', { userId, cursor }, { tenant }),
      );
      return { key: '1', records: recordsOf('token', tokens) };
    },
  ];

  constructor(
    private readonly userRuns: UserRunsRepository,
    private readonly runs: RunsRepository,
    private readonly journal: JournalRepository,
    private readonly services: ServiceClient,
  ) {}

  async page(
    tenant: string,
    { userId, limit, cursor = '0-0-0' }: ValidRequest<'users.export'>,
  ): Promise<Page<UserRecord>> {
    const items: UserRecord[] = [];
    const deadline = Date.now() + pageWithinMs;
    let bytes = 0;
    for await (const { record, position } of this.recordsFrom({ tenant, userId }, cursor)) {
      bytes += jsonBytes(record);
      const isFull = items.length === limit || bytes > limits.pageBytes || Date.now() > deadline;
      if (isFull && items.length > 0) return { items, next: position };
      items.push(record);
    }
    return { items, next: null };
  }

  private async *recordsFrom(
    user: User,
    cursor: string,
  ): AsyncGenerator<{ record: UserRecord; position: string }> {
    const [first, key = '0', count] = cursor.split('-');
    let [after, skipped] = [key, Number(count)];
    for (const [number, source] of this.sources.entries()) {
      if (number < Number(first)) continue;
      for (let unit; (unit = await source(user, after)); [after, skipped] = [unit.key, 0])
        for (const [index, record] of unit.records.entries())
          if (index >= skipped) yield { record, position: `${number}-${after}-${index}` };
      [after, skipped] = ['0', 0];
    }
  }

  private async nextRun(user: User, after: string): Promise<ExportUnit | undefined> {
    const { tenant } = user;
    const [next] = await this.userRuns.list(user, 1, { after });
    if (!next) return undefined;
    const { key, id: runId } = next;
    const [stored, entries] = await Promise.all([this.runs.find(tenant, runId), this.journal.read(key)]);
    const { callIds, blobs } = contentsOf(entries);
    const parts: UserRecord[][] = [
      recordsOf('run', stored ? [stored.run] : []),
      recordsOf(
        'event',
        entries.map((entry) => eventOf(runId, entry)),
      ),
      recordsOf(
        'blob',
        blobs.map((blob) => ({ runId, ...blob })),
      ),
    ];
    if (callIds.length === 0) return { key, records: parts.flat() };
    for (let at = 0; at < callIds.length; at += callsAtOnce)
      parts.push(
        (
          await this.services.call(
            'calls.export',
            { callIds: callIds.slice(at, at + callsAtOnce) },
            { tenant },
          )
        ).records,
      );
    const [requests, audit] = await Promise.all([
      allItems((cursor) => this.services.call('approvals.list', { runId, cursor }, { tenant })),
      allItems((cursor) => this.services.call('audit.export', { runId, cursor }, { tenant })),
    ]);
    return { key, records: [...parts.flat(), ...recordsOf('request', requests), ...audit] };
  }
}
