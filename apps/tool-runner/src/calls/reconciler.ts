import { atMost, messageOf, type ToolResult } from '@ferrule/contracts';
import type { Tool } from '@ferrule/sdk';
import { Log } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { Catalogue } from '../tools/catalogue.js';
import { type Call, contextOf, reconcileWithinMs } from './call.js';
import { Invoker } from './invoker.js';
import type { LedgerEntry } from './ledger-entry.js';
import { Ledger } from './ledger.js';

/** Asks a tool about a call of unknown outcome, before a person is. Only a success counts. */
@Injectable()
export class Reconciler {
  constructor(
    private readonly catalogue: Catalogue,
    private readonly invoker: Invoker,
    private readonly ledger: Ledger,
    private readonly log: Log,
  ) {}

  /** Whether that has settled the call. */
  async confirm(call: Call, { claim, slots, attempt, arguments: input }: LedgerEntry): Promise<boolean> {
    if (claim === null || slots.includes(`unknown:${attempt}`)) return false;
    const resolved = await this.catalogue.tryResolve(call.tenant, call.tool);
    if (!resolved) return false;
    const result = await this.ask(resolved.tool, { ...call, arguments: input ?? call.arguments });
    if (!result?.success) return false;
    const note = "The call's own answer was lost. Its tool confirmed that it succeeded.";
    const shape = { ...call, maxOutputBytes: resolved.tool.maxOutputBytes, note };
    await this.ledger.settle({ call, token: claim }, await this.invoker.cap(shape, result));
    return true;
  }

  private async ask({ reconcile }: Tool, call: Call): Promise<ToolResult | undefined> {
    if (!reconcile) return undefined;
    const answer: { result?: ToolResult } = {};
    const asking = reconcile(call.arguments, contextOf(call, AbortSignal.timeout(reconcileWithinMs))).then(
      (result) => (answer.result = result),
      (error: unknown) => {
        const { tenant, runId, callId, tool } = call;
        this.log.warn('A call was not reconciled', { tenant, runId, callId, tool, reason: messageOf(error) });
      },
    );
    await atMost(reconcileWithinMs, asking);
    return answer.result;
  }
}
