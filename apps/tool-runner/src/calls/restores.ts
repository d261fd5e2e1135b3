import { Bus, decodeJson, encodeJson } from '@ferrule/bus';
import { matchesAny, retrying, streams } from '@ferrule/contracts';
import { Database, takeTurn } from '@ferrule/database';
import { Log, RepeatingJob } from '@ferrule/service';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Catalogue } from '../tools/catalogue.js';
import type { Call } from './call.js';
import { Ledger } from './ledger.js';
import { waking } from './outbox.js';

const beatEveryMs = 2000;

/** A dump's rows are written anew when it is restored, by another transaction and mostly into another table. */
const isCopy = `witness <> concat(xmin, '/', tableoid)`;
const mayYetRun = `state IN ('asking', 'abandoned') AND NOT cancel_requested`;

/**
 * Notices that the database has gone back in time. A run from before that may have made calls of which the ledger
 * knows nothing, under ids that its journal no longer has. So a person is asked about each of its unsafe calls.
 */
@Injectable()
export class Restores implements OnModuleInit, OnModuleDestroy {
  private readonly beating: RepeatingJob;
  private restoredAt?: Date;

  constructor(
    private readonly database: Database,
    private readonly catalogue: Catalogue,
    private readonly ledger: Ledger,
    private readonly bus: Bus,
    private readonly log: Log,
  ) {
    this.beating = new RepeatingJob("Checking the ledger's age", beatEveryMs, log, () => this.beat());
  }

  /** No call is taken before the first check. */
  async onModuleInit(): Promise<void> {
    await retrying(() => this.beat(), {});
    this.beating.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.beating.stop();
  }

  /** Whether the call's outcome has now been marked as unknown. That happens once for each restore. */
  async doubt(call: Call): Promise<boolean> {
    const { restoredAt } = this;
    if (!restoredAt || !matchesAny(call.tool, call.allowed)) return false;
    return (await this.mayHaveLost(call)) && this.ledger.doubt(call, restoredAt);
  }

  /** Whether this is an unsafe call of a run from before the last restore. */
  async mayHaveLost({
    tenant,
    tool = '',
    since = 0,
  }: {
    tenant: string;
    tool?: string;
    since?: number;
  }): Promise<boolean> {
    if (!this.restoredAt || since > this.restoredAt.getTime()) return false;
    return (await this.catalogue.tryResolve(tenant, tool))?.tool.effect === 'unsafe';
  }

  /** A count goes to NATS only once it is committed, so a database with a lower one is an older copy. */
  private async beat(): Promise<void> {
    const stream = streams.ledgerBeat();
    const last = await this.bus.peek(stream, 1);
    const [clock] = await this.database.transaction(async (sql) => {
      await takeTurn(sql, 'ferrule.ledger_clock');
      return sql.query<{ beat: string; restored_at: Date | null; restored: boolean }>(
        `WITH before AS (SELECT beat > 0 AND (beat < $1 OR ${isCopy}) AS restored FROM tool_runner.ledger_clock),
         woken AS (${waking(`tool_runner.calls WHERE (SELECT restored FROM before) AND ${mayYetRun}`)})
         UPDATE tool_runner.ledger_clock c SET beat = greatest(beat, $1) + 1, witness = concat(pg_current_xact_id()::xid, '/', c.tableoid),
           restored_at = CASE WHEN restored THEN date_trunc('milliseconds', now()) ELSE restored_at END
         FROM before RETURNING beat, restored_at, restored`,
        [last ? decodeJson(last.data) : 0],
      );
    });
    this.restoredAt = clock?.restored_at ?? undefined;
    if (clock?.restored)
      this.log.warn("The database was restored. Earlier runs' unsafe calls are held as outcome unknown");
    await this.bus.append(stream, {
      subject: stream.subject,
      data: encodeJson(clock?.beat ?? 0),
      headers: {},
    });
  }
}
