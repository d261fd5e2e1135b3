import { type Effect, type ToolResult } from '@ferrule/contracts';
import { columnsOf, Database, GroupCommit, textColumnsOf } from '@ferrule/database';
import { type FinishedSpan, Settings } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { type Call, failed, type Outcome } from './call.js';
import { type CallState, entryColumns, type EntryRow, type LedgerEntry, toEntry } from './ledger-entry.js';
import { waking, withdrawing } from './outbox.js';

export type OpenSpan = Omit<FinishedSpan, 'endedAt'>;

export interface Claim {
  /** Random, and known only to the execution that holds the claim. */
  token: string;
  call: Call;
  effect: Effect;
  /** Without it, the claim loses if a person has been asked about the call. */
  approved: boolean;
  reviewsResult: boolean;
  span?: OpenSpan;
}

/** What it takes to settle a claim. */
export interface Ticket {
  token: string;
  call: Pick<Call, 'tenant' | 'callId'>;
}

export const withdrawnByCancel = 'Its run was stopped.';
const maxAttempts = 5;

/** Wakes the runs of the rows in `changed` that were told to wait, in the commit that changes those rows. */
const wakeAwaiting = waking('changed WHERE awaited');

/** The states in which each kind of request makes sense. */
function statesFor(slot: string): CallState[] {
  if (slot === 'after') return ['settled'];
  return slot.startsWith('unknown:') ? ['unknown'] : ['asking', 'abandoned'];
}

/** The record of every call that has an effect, needs a person or outlasts its request. Every method can be repeated safely. */
@Injectable()
export class Ledger {
  private readonly claims = new GroupCommit((batch: Claim[]) => this.claimAll(batch));
  private readonly settlements = new GroupCommit((batch: [Ticket, Outcome][]) => this.settleAll(batch));
  private readonly lease: string;

  constructor(
    private readonly database: Database,
    settings: Settings,
  ) {
    this.lease = `now() + interval '${settings.leaseMs} milliseconds'`;
  }

  /** Whether this claim holds the call. Once it does, no other can unless the call is abandoned. */
  claim(claim: Claim): Promise<boolean> {
    return this.claims.add(claim);
  }

  /** Returns whether that put a message in the outbox. A result for an attempt that is no longer the latest is kept beside it. */
  async settle(claim: Ticket, outcome: Outcome): Promise<boolean> {
    const settled = await this.settlements.add([claim, outcome]);
    if (settled !== 'superseded' || outcome.state !== 'settled') return settled === 'awaited';
    const { tenant, callId } = claim.call;
    const rows = await this.database.query(
      `WITH changed AS (
         UPDATE tool_runner.calls SET late_results = late_results || $4::text
         WHERE tenant = $1 AND call_id = $2 AND claim <> $3 AND effect = 'unsafe' RETURNING *)
       ${withdrawing(`'unknown:' || array_position(claims, $3)`, `'Its result came after another attempt had been ordered.'`, 'true')} RETURNING 1`,
      [tenant, callId, claim.token, JSON.stringify(outcome.result)],
    );
    return rows.length > 0;
  }

  /** Reads a call's entry for a run that will wait if it is not settled: any later change wakes that run. */
  async watch({ tenant, callId }: Pick<Call, 'tenant' | 'callId'>): Promise<LedgerEntry | undefined> {
    const [row] = await this.database.query<EntryRow>(
      `UPDATE tool_runner.calls SET awaited = true WHERE tenant = $1 AND call_id = $2 RETURNING ${entryColumns}`,
      [tenant, callId],
    );
    return row && toEntry(row);
  }

  /** Notes that a person is about to be asked. False if the call has moved on, so that nobody should be. */
  async enterSlot({ tenant, callId, runId, tool }: Call, slot: string): Promise<boolean> {
    const rows = await this.database.query(
      `INSERT INTO tool_runner.calls AS c (tenant, call_id, run_id, tool, state, slots) VALUES ($1, $2, $3, $4, 'asking', ARRAY[$5])
       ON CONFLICT (tenant, call_id) DO UPDATE SET slots = array_remove(c.slots, $5) || $5::text
       WHERE c.state = ANY($6) AND NOT c.cancel_requested RETURNING 1`,
      [tenant, callId, runId, tool, slot, statesFor(slot)],
    );
    return rows.length > 0;
  }

  /** Settles a call that is not running, and withdraws its requests. False if it has been claimed or settled. */
  async refuse({ tenant, callId, runId }: Call, result: ToolResult): Promise<boolean> {
    const rows = await this.database.query(
      `WITH changed AS (
         INSERT INTO tool_runner.calls AS c (tenant, call_id, run_id, state, result) VALUES ($1, $2, $3, 'settled', $4)
         ON CONFLICT (tenant, call_id) DO UPDATE SET state = 'settled', result = $4, review = false
         WHERE c.state IN ('asking', 'abandoned') RETURNING *),
       withdrawn AS (${withdrawing('NULL', `'The call can no longer be made.'`, `slots <> '{}'`)})
       SELECT 1 FROM changed`,
      [tenant, callId, runId, JSON.stringify(result)],
    );
    return rows.length > 0;
  }

  /** Frees an unknown call for the attempt that a person has ordered. One order frees it once. */
  async reopen({ tenant, callId }: Call, attempt: number): Promise<void> {
    await this.database.query(
      `UPDATE tool_runner.calls SET state = 'abandoned' WHERE tenant = $1 AND call_id = $2 AND state = 'unknown' AND attempt = $3`,
      [tenant, callId, attempt],
    );
  }

  /** Counts an attempt that may have been made after the backup was. False if the call has moved on, or has had this. */
  async doubt({ tenant, callId, runId, tool, arguments: input }: Call, restoredAt: Date): Promise<boolean> {
    const reason = `The database was restored from a backup at ${restoredAt.toISOString()}, and this run may have made the call in the time that was lost.`;
    const rows = await this.database.query(
      `INSERT INTO tool_runner.calls AS c (tenant, call_id, run_id, tool, arguments, reason, doubted_for, effect, state, attempt, claims)
       VALUES ($1, $2, $3, $4, $5, $6, $7, 'unsafe', 'unknown', 1, '{lost}')
       ON CONFLICT (tenant, call_id) DO UPDATE
       SET state = 'unknown', effect = 'unsafe', attempt = c.attempt + 1, claim = NULL, claims = c.claims || excluded.claims,
           arguments = coalesce(c.arguments, $5), reason = $6, doubted_for = $7
       WHERE c.state IN ('asking', 'abandoned') AND NOT c.cancel_requested AND coalesce(c.doubted_for < $7, true) RETURNING 1`,
      [tenant, callId, runId, tool, JSON.stringify(input), JSON.stringify(reason), restoredAt],
    );
    return rows.length > 0;
  }

  /** Writes the tombstone, or else marks the entry that came first and withdraws its requests. */
  async cancel(tenant: string, runId: string, callId: string): Promise<LedgerEntry> {
    const [row] = await this.database.query<EntryRow>(
      `WITH changed AS (
         INSERT INTO tool_runner.calls (tenant, call_id, run_id, state, cancel_requested) VALUES ($1, $2, $3, 'cancelled', true)
         ON CONFLICT (tenant, call_id) DO UPDATE SET cancel_requested = true RETURNING *),
       withdrawn AS (${withdrawing('NULL', '$4::text', `slots <> '{}'`)})
       SELECT ${entryColumns} FROM changed`,
      [tenant, callId, runId, withdrawnByCancel],
    );
    if (!row) throw new Error('The upsert returned no row.');
    return toEntry(row);
  }

  /** Extends the claims' leases, and returns the tokens of those whose run was cancelled. */
  renew(claims: readonly Claim[]): Promise<string[]> {
    // Two statements that each lock many of the same rows could deadlock, so they take turns.
    return this.settlements.exclusive(async () => {
      const rows = await this.database.query<{ claim: string; cancel_requested: boolean }>(
        `UPDATE tool_runner.calls c SET lease_until = ${this.lease}
         FROM unnest($1::text[], $2::text[], $3::text[]) AS b(tenant, call_id, claim)
         WHERE (c.tenant, c.call_id, c.claim) = (b.tenant, b.call_id, b.claim) AND c.state = 'claimed' AND c.handover IS NULL
         RETURNING c.claim, c.cancel_requested`,
        columnsOf(claims.map(({ call, token }) => [call.tenant, call.callId, token])),
      );
      return rows.filter((row) => row.cancel_requested).map((row) => row.claim);
    });
  }

  /** Ends the claims of runners that have gone silent, and returns the spans that those runners left open. */
  async expire(): Promise<(OpenSpan | undefined)[]> {
    const givenUp = failed(`The tool's runner stopped ${maxAttempts} times while running this call.`).result;
    const timeUp = 'The tool did not finish in time.';
    const reasons = [
      timeUp,
      'The runner stopped during the call.',
      'The tool stopped reporting on the call.',
    ];
    const rows = await this.database.query<{ span: string | null }>(
      `WITH changed AS (
         UPDATE tool_runner.calls SET lease_until = NULL,
           reason = CASE WHEN deadline <= now() THEN $4 WHEN handover IS NULL THEN $5 ELSE $6 END,
           state = CASE WHEN effect = 'unsafe' THEN 'unknown' WHEN deadline <= now() OR attempt >= $1 THEN 'settled' ELSE 'abandoned' END,
           result = CASE WHEN effect = 'unsafe' THEN NULL WHEN deadline <= now() THEN $2 WHEN attempt >= $1 THEN $3 END
         WHERE (tenant, call_id) IN (
           SELECT tenant, call_id FROM tool_runner.calls WHERE lease_until < now() LIMIT 500 FOR UPDATE SKIP LOCKED)
         RETURNING *),
       woken AS (${wakeAwaiting})
       SELECT span FROM changed`,
      [maxAttempts, ...[failed(timeUp).result, givenUp, ...reasons].map((value) => JSON.stringify(value))],
    );
    return rows.map(({ span }) => (span === null ? undefined : (JSON.parse(span) as OpenSpan)));
  }

  private async claimAll(batch: Claim[]): Promise<boolean[]> {
    // A claim that meets its own token is a repeat after an unanswered commit: nothing has been sent yet.
    const rows = await this.database.prepared<{ claim: string }>(
      'claim-calls',
      `INSERT INTO tool_runner.calls AS c (tenant, call_id, run_id, tool, effect, claim, span, arguments, approved, review, claims, state, attempt, lease_until)
       SELECT *, ARRAY[claim], 'claimed', 1, ${this.lease}
       FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::boolean[], $10::boolean[])
            AS b(tenant, call_id, run_id, tool, effect, claim, span, arguments, approved, review)
       ON CONFLICT (tenant, call_id) DO UPDATE
       SET state = 'claimed', effect = excluded.effect, claim = excluded.claim, span = excluded.span, lease_until = excluded.lease_until,
           handover = NULL, deadline = NULL, approved = excluded.approved, review = excluded.review, arguments = excluded.arguments,
           claims = array_remove(c.claims, excluded.claim) || excluded.claim, attempt = c.attempt + (c.claim IS DISTINCT FROM excluded.claim)::integer
       WHERE c.state IN ('asking', 'abandoned') AND NOT c.cancel_requested AND (excluded.approved OR NOT 'before' = ANY(c.slots))
          OR c.state = 'claimed' AND c.claim = excluded.claim
       RETURNING claim`,
      [
        ...textColumnsOf(
          batch.map(({ call, effect, token, span, reviewsResult }) => [
            ...[call.tenant, call.callId, call.runId, call.tool, effect, token],
            span && JSON.stringify(span),
            effect === 'unsafe' || reviewsResult ? JSON.stringify(call.arguments) : null,
          ]),
        ),
        ...columnsOf(batch.map(({ approved, reviewsResult }) => [approved, reviewsResult])),
      ],
    );
    const won = new Set(rows.map(({ claim }) => claim));
    return batch.map(({ token }) => won.has(token));
  }

  private async settleAll(batch: [Ticket, Outcome][]): Promise<('awaited' | 'settled' | 'superseded')[]> {
    // A statement changes a row only once, so a late result must displace the `unknown` that it overtook.
    const settled = new Set(batch.filter(([, { state }]) => state === 'settled').map(([{ token }]) => token));
    const latest = batch.filter(([{ token }, { state }]) => state === 'settled' || !settled.has(token));
    const rows = await this.database.prepared<{ claim: string; awaited: boolean }>(
      'settle-calls',
      `WITH changed AS (
         UPDATE tool_runner.calls c SET state = b.state, result = b.result, reason = b.reason, lease_until = NULL, span = NULL
         FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) AS b(tenant, call_id, claim, state, result, reason)
         WHERE (c.tenant, c.call_id, c.claim) = (b.tenant, b.call_id, b.claim) AND (c.state = 'claimed' OR c.state <> 'settled' AND b.state = 'settled')
         RETURNING c.tenant, c.call_id, c.run_id, c.claim, c.awaited, c.state, c.slots, 'unknown:' || c.attempt AS slot),
       woken AS (${wakeAwaiting}),
       withdrawn AS (${withdrawing('slot', `'Its result has come after all.'`, 'slot = ANY(slots)')})
       SELECT claim, awaited FROM changed`,
      textColumnsOf(
        latest.map(([{ call, token }, outcome]) => [
          ...[call.tenant, call.callId, token, outcome.state],
          outcome.state === 'settled' ? JSON.stringify(outcome.result) : null,
          outcome.state === 'unknown' ? JSON.stringify(outcome.reason) : null,
        ]),
      ),
    );
    const awaited = new Map(rows.map((row) => [row.claim, row.awaited]));
    return batch.map(([{ token }]) =>
      awaited.has(token) ? (awaited.get(token) ? 'awaited' : 'settled') : 'superseded',
    );
  }
}
