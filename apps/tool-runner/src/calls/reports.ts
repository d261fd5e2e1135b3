import { Bus, encodeJson } from '@ferrule/bus';
import {
  asText,
  cutToBytes,
  durationMs,
  FerruleError,
  limits,
  pause,
  type ReportCall,
  type ServedReply,
  subjects,
  toolsetOf,
} from '@ferrule/contracts';
import { Redactor } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { type Call, faulted, inDoubt, type Outcome } from './call.js';
import type { Cleared } from './clearance.js';
import { Handovers, type ReportedClaim } from './handovers.js';
import { Invoker } from './invoker.js';
import { Ledger, type Ticket } from './ledger.js';
import { Outbox } from './outbox.js';
import { publishProgress } from './progress.js';

/** A report can overtake the handing over of its claim by this much. */
const overtakingMs = 1000;

/** Long calls to served tools: the runner lets go of them, and any replica takes their progress and result. */
@Injectable()
export class Reports {
  constructor(
    private readonly handovers: Handovers,
    private readonly ledger: Ledger,
    private readonly invoker: Invoker,
    private readonly outbox: Outbox,
    private readonly bus: Bus,
    private readonly redactor: Redactor,
  ) {}

  async handOver(ticket: Ticket, { call, tool, note }: Cleared, startedAt: number): Promise<void> {
    const { tenant, runId, callId, trace, allowed } = call;
    const handover = {
      call: { tenant, runId, callId, trace, tool: call.tool },
      shape: { tenant, allowed, maxOutputBytes: tool.maxOutputBytes, note },
      startedAt,
    };
    const timeLeftMs = startedAt + durationMs(tool.timeout) - Date.now();
    if (await this.handovers.handOver(ticket, handover, timeLeftMs)) this.stop(call);
  }

  /** The answer to the call's next report says the same, in case this is lost. */
  stop({ tenant, callId, tool }: Pick<Call, 'tenant' | 'callId' | 'tool'>): void {
    this.bus.publish(subjects.toolCancel(tenant, toolsetOf(tool)), encodeJson({ callId }));
  }

  /** A result may be reported again: the first stands. */
  async take(
    tenant: string,
    { callId, ticket: token, progress, result }: ReportCall,
  ): Promise<{ stop: boolean }> {
    const ticket = { call: { tenant, callId }, token };
    const claim = await this.renew(ticket);
    const { handover, state, span, wanted } = claim;
    if (!result) {
      if (handover && wanted)
        publishProgress(
          this.bus,
          handover.call,
          handover.startedAt,
          progress && this.redactor.text(progress),
        );
      return { stop: !wanted };
    }
    const outcome = await this.outcomeOf(tenant, claim, result);
    if (await this.ledger.settle(ticket, outcome)) this.outbox.trigger();
    if (handover && state === 'claimed')
      this.invoker.observe(handover.call, span, outcome, handover.startedAt);
    return { stop: true };
  }

  private async renew(ticket: Ticket): Promise<ReportedClaim> {
    for (const deadline = Date.now() + overtakingMs; ;) {
      const claim = await this.handovers.renew(ticket);
      const late = Date.now() > deadline;
      if (claim && (claim.handover || claim.state !== 'claimed' || late)) return claim;
      if (late)
        throw new FerruleError('not_found', `There is no call ${ticket.call.callId} with this ticket.`);
      await pause(50);
    }
  }

  private async outcomeOf(
    tenant: string,
    { handover, effect }: ReportedClaim,
    { outcome, ...result }: ServedReply,
  ): Promise<Outcome> {
    const shape = handover?.shape ?? { tenant, allowed: [], maxOutputBytes: limits.toolOutputBytes };
    if (outcome === undefined) return this.invoker.cap(shape, result);
    const reason = cutToBytes(this.redactor.text(asText(result.content)), 2048);
    return effect === 'unsafe' ? { state: 'unknown', reason } : inDoubt(effect, faulted(reason).result);
  }
}
