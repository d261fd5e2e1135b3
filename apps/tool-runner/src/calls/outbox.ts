import { Bus } from '@ferrule/bus';
import { internalSubjects } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Log, OutboxRelay } from '@ferrule/service';
import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';

/** A statement that wakes the run of each call in `rows`, which is what follows a FROM. */
export function waking(rows: string): string {
  return `
    INSERT INTO tool_runner.outbox (tenant, stream, subject, body)
    SELECT tenant, 'work', '${internalSubjects.work}', json_build_object('tenant', tenant, 'runId', run_id)::text
    FROM ${rows}`;
}

/**
 * A statement that tells `hitl`, for the calls in `changed`, that nobody need answer in a slot, or in any when `slot`
 * is NULL. All three are SQL.
 */
export function withdrawing(slot: string, note: string, condition: string): string {
  return `
    INSERT INTO tool_runner.outbox (tenant, stream, subject, body)
    SELECT tenant, 'withdrawals', '${internalSubjects.withdrawals}',
           json_build_object('tenant', tenant, 'callId', call_id, 'slot', ${slot}, 'note', ${note})::text
    FROM changed WHERE ${condition}`;
}

/** Sends the wakes and withdrawals that the ledger commits. */
@Injectable()
export class Outbox extends OutboxRelay implements OnApplicationBootstrap, OnApplicationShutdown {
  constructor(database: Database, bus: Bus, log: Log) {
    super('tool_runner', database, bus, log);
  }

  onApplicationBootstrap(): void {
    this.start();
  }

  onApplicationShutdown(): Promise<void> {
    return this.stop();
  }
}
