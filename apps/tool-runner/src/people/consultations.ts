import {
  type BoundRequest,
  type CallAnswer,
  cutToBytes,
  ignoreNotFound,
  isJsonObject,
  type Json,
  type Terms,
  type ToolResult,
} from '@ferrule/contracts';
import { Injectable } from '@nestjs/common';
import { type Call, contextOf, failed } from '../calls/call.js';
import type { Cleared } from '../calls/clearance.js';
import type { LedgerEntry } from '../calls/ledger-entry.js';
import { Ledger } from '../calls/ledger.js';
import { covers } from '../policy/judge.js';
import { Policy } from '../policy/policy.js';
import { Catalogue, type ResolvedTool } from '../tools/catalogue.js';
import { bindingOf, targetOf, toolDigestOf } from './binding.js';
import type { HumanQuestion } from './human-toolset.js';
import { modificationNote } from './modification-note.js';
import { Overtaken, People, refusalIn, waitingFor } from './people.js';

function succeeded(content: Json, note?: string, metadata?: ToolResult['metadata']): CallAnswer {
  return { state: 'settled', result: { success: true, content, note, metadata } };
}

function remarkIn({ votes }: BoundRequest): string | undefined {
  const comment = votes.at(-1)?.comment;
  return comment ? `Their comment: ${comment}` : undefined;
}

function sentences(...parts: (string | false | undefined)[]): string | undefined {
  return parts.filter(Boolean).join(' ') || undefined;
}

/** Neither rules nor people see past a cut, so neither a model nor a workflow is told where the rest is. */
function withoutWayToRest(result: ToolResult): ToolResult {
  const { content, metadata: { cut } = {} } = result;
  if (!isJsonObject(cut) || typeof cut.shownBytes !== 'number' || typeof content !== 'string') return result;
  return {
    ...result,
    content: `${cutToBytes(content, cut.shownBytes)}\n[Cut here. The rest cannot be read.]`,
    metadata: { ...result.metadata, cut: { shownBytes: cut.shownBytes } },
  };
}

/** What the gate asks people besides leave to run: an agent's questions, a review of a result, and an unknown outcome. */
@Injectable()
export class Consultations {
  constructor(
    private readonly people: People,
    private readonly policy: Policy,
    private readonly catalogue: Catalogue,
    private readonly ledger: Ledger,
  ) {}

  /** For a call to one of the `human` tools. */
  async putQuestion({ call, tool, verdict }: Cleared, entry: LedgerEntry | undefined): Promise<CallAnswer> {
    let request = await this.people.find(call, entry, 'question');
    if (!request) {
      const made = await tool.run(call.arguments, contextOf(call, new AbortController().signal));
      if (!made.success) return { state: 'settled', result: made };
      const guarded =
        call.gateFor === undefined ? undefined : await this.resolveIfThere({ ...call, tool: call.gateFor });
      const asked = {
        ...(made.content as unknown as HumanQuestion),
        target: guarded && targetOf(guarded),
        terms: [...verdict.terms, ...(call.terms ? [call.terms] : [])],
      };
      request = await this.people.open(call, 'question', asked, guarded && toolDigestOf(guarded));
    }
    return this.conclude(request, 'this', ({ kind, status, votes, revision, binding, result = null }) => {
      const metadata = call.gateFor === undefined ? undefined : { toolDigest: binding };
      if (kind !== 'conversation')
        return succeeded(
          result,
          sentences(revision > 1 && 'A person edited this.', remarkIn(request)),
          metadata,
        );
      return succeeded({
        decision: status === 'approved' ? 'approved' : 'replied',
        comment: votes.at(-1)?.comment ?? '',
      });
    });
  }

  /** For a result that rules of stage `after` must see first. A denial counts also after a person was asked. */
  async reviewResult(ordered: Call, entry: LedgerEntry, recorded: ToolResult): Promise<CallAnswer> {
    const call = { ...ordered, arguments: entry.arguments ?? ordered.arguments };
    const result = withoutWayToRest(recorded);
    const made = 'The call was made, but its result is withheld.';
    const wasAsked = entry.slots.includes('after');
    const resolved = await this.resolveIfThere(call);
    const verdict = resolved && (await this.policy.after(call, resolved, result.content));
    if (verdict?.action === 'deny') {
      if (wasAsked) await this.people.withdrawAll(call.tenant, call.callId, 'A rule withholds the result.');
      return failed(`${made} ${verdict.reason}`);
    }
    if (verdict?.action === 'allow' && !wasAsked) return { state: 'settled', result };
    const request =
      (await this.people.find(call, entry, 'after')) ??
      (await this.people.open(call, 'after', {
        kind: 'tool_result',
        reason: verdict?.reason || 'Its rules called for a review when the call was made.',
        result: result.content,
        terms: verdict?.terms ?? [],
      }));
    if (request.status === 'withdrawn') return failed(made);
    const refusal = refusalIn(request, 'the result');
    if (refusal) return failed(`${made} ${refusal}`);
    return this.conclude(request, 'the result', ({ revision, result: edited = null }) => {
      // The metadata may lead to the unedited content.
      const reviewed = {
        success: result.success,
        content: edited,
        note: sentences(result.note, 'A person edited this result.'),
      };
      return { state: 'settled', result: revision > 1 ? reviewed : result };
    });
  }

  /** Gives nothing when a person has ordered another attempt, for which the call is then free. */
  async resolveUnknown(ordered: Call, entry: LedgerEntry): Promise<CallAnswer | undefined> {
    const call = { ...ordered, arguments: entry.arguments ?? ordered.arguments };
    const slot = `unknown:${entry.attempt}`;
    const resolved = await this.resolveIfThere(call);
    // Those who could approve the call decide, and another attempt takes the same quorum.
    const terms: Terms[] = resolved ? (await this.policy.before(call, resolved)).terms : [];
    const binding = resolved && bindingOf(call, resolved);
    let request = await this.people.find(call, entry, slot);
    // An order to try again is an approval, and covers only the tool that the person was shown.
    const isOutdated =
      request?.status === 'approved' &&
      binding !== undefined &&
      (request.binding !== binding || !covers(request.terms, terms));
    if (!request || isOutdated) {
      const reason = sentences(
        isOutdated && 'The tool or its rules have changed since a person was asked.',
        `Nobody knows whether attempt ${entry.attempt} had its effect.`,
        entry.reason,
      );
      const target = resolved && targetOf(resolved);
      const asked = { kind: 'outcome_unknown', reason: reason ?? '', terms, target } as const;
      request = await this.people.open(call, slot, asked, binding, request);
    }
    if (request.status === 'approved') {
      await this.ledger.reopen(call, entry.attempt);
      return undefined;
    }
    const remark = remarkIn(request);
    if (request.status === 'rejected')
      return failed(`The call's outcome was lost, and a person marked it as failed. ${remark ?? ''}`.trim());
    const note = sentences(
      "The call's own answer was lost. A person confirmed that it had its effect.",
      resolved && modificationNote(ordered.arguments, call.arguments, resolved.bindings),
      remark,
    );
    return this.conclude(request, 'this call', ({ result = 'Done.' }) => succeeded(result, note));
  }

  private conclude(
    request: BoundRequest,
    what: string,
    onAgreed: (request: BoundRequest) => CallAnswer,
  ): CallAnswer {
    if (request.status === 'pending') return waitingFor(request);
    if (request.status === 'withdrawn') throw new Overtaken();
    const refusal = refusalIn(request, what);
    return refusal ? failed(refusal) : onAgreed(request);
  }

  private resolveIfThere({ tenant, tool }: Call): Promise<ResolvedTool | undefined> {
    return this.catalogue.resolve(tenant, tool).catch(ignoreNotFound);
  }
}
