import { type AgentSpec, hasCode, isRetryable, pause, retrying } from '@ferrule/contracts';
import { type NamedModel, Settings } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { PausedAgents } from '../agents/paused-agents.js';
import type { GatherPrompt } from '../context/context-assembler.js';
import { longestPauseMs, type Pending, type Step, type StepOutcome } from '../executor/step.js';
import { Spending } from '../fair-use/spending.js';
import { ModelCalls } from './model-calls.js';
import { type Candidate, candidatesFor, givesUpAt } from './model-choice.js';
import { ModelLimiter } from './model-limiter.js';

/** A run in a queue is woken. This is for a wake that was lost, and for noticing that it has waited too long. */
const recheckQueueMs = 600_000;

function held(id: string, reason: string): Pending {
  return { wait: { kind: 'resume', id, reason }, queue: `resume:${id}` };
}

export function whilePaused(agent: string): Pending {
  const wait = { kind: 'paused', id: agent, reason: `The agent ${agent} is paused.` } as const;
  return { wait, queue: 'paused', recheckAt: Date.now() + recheckQueueMs };
}

/** Room may come within a second, as another call ends, or next month. So the checks grow rarer as the wait goes on. */
export function outOfBudget({ lease, state }: Step, reason?: string): Pending {
  const waitedMs = Date.now() - (state.waitingSince ?? Date.now());
  const intervalMs = Math.min(Math.max(waitedMs / 4, 500), recheckQueueMs / 2) * (1 + Math.random());
  return { wait: { kind: 'budget', id: lease.run.tenant, reason }, recheckAt: Date.now() + intervalMs };
}

/** Decides whether a run may ask for its next reply now, and of which model; or else what it waits for. */
@Injectable()
export class ModelStep {
  constructor(
    private readonly settings: Settings,
    private readonly pauses: PausedAgents,
    private readonly limiter: ModelLimiter,
    private readonly spending: Spending,
    private readonly calls: ModelCalls,
  ) {}

  /** `gatherPrompt` is called only once a model has been chosen, so a run that has to wait costs little. */
  async take(step: Step, spec: AgentSpec, gatherPrompt: GatherPrompt): Promise<StepOutcome> {
    const choice = await retrying(() => this.choose(step, spec), { signal: step.signal });
    if ('wait' in choice) return { pending: choice };
    try {
      return { facts: await this.calls.attempt(step, choice, gatherPrompt) };
    } catch (error) {
      if (step.signal.aborted || !isRetryable(error)) throw error;
      return { pending: outOfBudget(step, error.message) };
    }
  }

  private async choose(step: Step, spec: AgentSpec): Promise<NamedModel | Pending> {
    const { lease, state, signal } = step;
    const { tenant, agent = '' } = lease.run;
    if (await this.pauses.isPaused(tenant, agent)) return whilePaused(agent);
    const forBudget = state.waits.find(({ kind }) => kind === 'budget');
    if (forBudget && (await this.spending.stillRefuses(lease.run)))
      return outOfBudget(step, forBudget.reason);
    let chain;
    try {
      chain = this.settings.models.withFallbacks(spec.model);
    } catch (error) {
      if (!hasCode(error, 'invalid')) throw error;
      return held(spec.model ?? 'default', error.message);
    }
    const [first] = chain;
    const lastError = state.modelFailures.at(-1)?.error.message;
    const candidates = candidatesFor(chain, state.modelFailures);
    if (candidates.length === 0) return held(first.name, lastError ?? '');
    const giveUpAt = givesUpAt(first, state.stuckSince ?? Date.now());
    // The limiter wakes its queue in order of the chain. A run that has left that order looks for itself.
    const inOrder = candidates.length === chain.length && candidates[0]?.name === first.name;
    const wait = (reason: string | undefined, until?: number): Pending => ({
      wait: { kind: 'model', id: first.name, reason },
      recheckAt:
        until ??
        Math.min(Date.now() + (inOrder ? recheckQueueMs : 5000), giveUpAt > Date.now() ? giveUpAt : Infinity),
      ...(inOrder && until === undefined && { queue: `model:${first.name}` }),
    });

    const { up, probes = false, outage } = await this.firstUp(candidates);
    const trouble = up ? lastError : outage;
    if (trouble !== undefined && giveUpAt <= Date.now())
      return held(first.name, `No reply for ${first.model.waitFor}. ${trouble}`);
    if (!up) return wait(outage);
    // Every waiting run depends on the probe, so it heeds neither this run's back-off nor the queue.
    const delay = probes ? 0 : up.retryAt - Date.now();
    if (delay > longestPauseMs) return wait(lastError, up.retryAt);
    if (delay > 0) await pause(delay, signal);
    signal.throwIfAborted();
    const admitted = await this.limiter.admit(up, lease, {
      name: first.name,
      goesFirst: probes || (state.status === 'waiting' && !forBudget),
    });
    return admitted ? up : wait(`The model ${up.name} is at its limit.`);
  }

  private async firstUp(
    candidates: Candidate[],
  ): Promise<{ up?: Candidate; probes?: boolean; outage?: string }> {
    let outage: string | undefined;
    for (const candidate of candidates) {
      const access = await this.limiter.access(candidate.name);
      if (typeof access === 'string') return { up: candidate, probes: access === 'probe' };
      outage ??= access.down;
    }
    return { outage };
  }
}
