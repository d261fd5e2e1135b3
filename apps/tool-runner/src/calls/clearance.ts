import {
  type CallAnswer,
  FerruleError,
  hasCode,
  type JsonObject,
  matchesAny,
  type ReviewedArguments,
  defaultTerms,
  toolsetOf,
  paperDownloadTool,
} from '@ferrule/contracts';
import type { Tool } from '@ferrule/sdk';
import { DefinitionReader } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { confineToCorpora } from '../knowledge/confine-to-corpora.js';
import { bindingOf, targetOf, toolDigestOf, withArguments } from '../people/binding.js';
import { humanToolset } from '../people/human-toolset.js';
import { modificationNote } from '../people/modification-note.js';
import { Overtaken, People, refusalIn, waitingFor } from '../people/people.js';
import { covers, type Verdict } from '../policy/judge.js';
import { Policy } from '../policy/policy.js';
import { withBound } from '../tools/bound-arguments.js';
import { Catalogue, type ResolvedTool } from '../tools/catalogue.js';
import type { Call } from './call.js';
import type { LedgerEntry } from './ledger-entry.js';

const beforeSlot = 'before';

/** Leave to run exactly this call on exactly this tool. */
export interface Cleared {
  /** With the arguments that are to be used: bound from the run, and as a person changed them. */
  call: Call;
  tool: Tool;
  verdict: Verdict;
  approved: boolean;
  /** Whether the result must be kept and judged before the model sees it. */
  reviewsResult: boolean;
  /** For the model, beside the result. */
  note?: string;
}

export type Clearing = { cleared: Cleared } | { refusal: string } | { answer: CallAnswer };

interface Assessment {
  call: Call;
  resolved: ResolvedTool;
  verdict: Verdict & { reviewsResult: boolean };
}

/** Decides whether a call may run now. It starts from nothing each time, so the tool and the rules are always current. */
@Injectable()
export class Clearance {
  constructor(
    private readonly catalogue: Catalogue,
    private readonly policy: Policy,
    private readonly people: People,
    private readonly definitions: DefinitionReader,
  ) {}

  async clear(ordered: Call, entry: LedgerEntry | undefined): Promise<Clearing> {
    // Once a person has been asked, their answer counts even if the rule that asked has gone.
    const wasAsked = entry?.slots.includes(beforeSlot) ?? false;
    let request = await this.people.find(ordered, entry, beforeSlot);
    for (let round = 0; round < 3; round++) {
      const rejection = request && refusalIn(request, 'this call');
      if (rejection) return { refusal: `${rejection} It was not made.` };
      if (request?.status === 'withdrawn') throw new Overtaken();
      let assessment: Assessment;
      try {
        assessment = await this.assess(ordered, request?.arguments ?? ordered.arguments);
      } catch (error) {
        if (!hasCode(error, 'not_found', 'invalid', 'forbidden')) throw error;
        return { refusal: error.message };
      }
      const { call, resolved, verdict } = assessment;
      const cleared = { call, tool: resolved.tool, verdict, reviewsResult: verdict.reviewsResult };
      // A rule that asks about a question to a person sets the terms of that question instead.
      const needsNobody =
        (verdict.action === 'allow' && !wasAsked && !request) || humanToolset.tools.includes(resolved.tool);
      if (needsNobody) return { cleared: { ...cleared, approved: false } };
      const binding = bindingOf(call, resolved);
      if (request?.binding === binding && covers(request.terms, verdict.terms)) {
        if (request.status !== 'approved') return { answer: waitingFor(request) };
        // The corpus that the gate fills in is no person's change.
        const given = await this.confined(ordered, ordered.arguments);
        const note = modificationNote(given, call.arguments, resolved.bindings);
        return { cleared: { ...cleared, approved: true, note } };
      }
      const again = request
        ? 'The tool or its rules have changed since this call was first put to a person. '
        : '';
      const asked = {
        kind: 'tool_call',
        reason: `${again}${verdict.reason}`.trim(),
        terms: verdict.terms,
        target: targetOf(resolved),
      } as const;
      request = await this.people.open(call, beforeSlot, asked, binding, request);
    }
    throw new Overtaken();
  }

  /** Validates arguments that a person wrote, and judges them afresh. */
  async review(ordered: Call, binding: string): Promise<ReviewedArguments> {
    const { call, verdict } = await this.assess(ordered, ordered.arguments);
    const terms = verdict.terms.length > 0 ? verdict.terms : [defaultTerms];
    return { arguments: call.arguments, binding: withArguments(binding, call, call.arguments), terms };
  }

  /** Throws `not_found`, `invalid` or `forbidden` for a call that nobody could approve. */
  private async assess(ordered: Call, input: JsonObject): Promise<Assessment> {
    const { tenant, tool: name, allowed } = ordered;
    if (!matchesAny(name, allowed)) throw new FerruleError('not_found', `There is no tool "${name}".`);
    const resolved = await this.catalogue.resolve(tenant, name);
    const call = {
      ...ordered,
      arguments: withBound(await this.confined(ordered, input), resolved.bindings, ordered),
    };
    resolved.tool.check(call.arguments);
    const verdict = await this.policy.before(call, resolved);
    if (verdict.action === 'deny')
      throw new FerruleError('forbidden', `Policy does not allow this call. ${verdict.reason}`);
    const { gated } = call;
    if (!gated || gated.toolDigest === toolDigestOf(resolved)) return { call, resolved, verdict };
    const reason = `The tool has changed since a person approved this step. ${verdict.reason}`.trim();
    return {
      call,
      resolved,
      verdict: { ...verdict, action: 'ask', reason, terms: [...verdict.terms, gated.terms] },
    };
  }

  private async confined({ tenant, tool, agent }: Call, input: JsonObject): Promise<JsonObject> {
    const namesCorpus = toolsetOf(tool) === 'knowledge' || (tool === paperDownloadTool && 'corpus' in input);
    if (!namesCorpus || agent?.kind !== 'Agent') return input;
    const { definition } = await this.definitions.atVersion(tenant, 'Agent', agent.name, agent.version);
    return confineToCorpora(tool, input, definition.spec.knowledge);
  }
}
