import { setMaxListeners } from 'node:events';
import type { Fact } from '../journal/entries.js';
import type { Pending, StepOutcome } from './step.js';

type WaitingStep = Pending & { askedAtWakes: number };

/** The model call and tool calls of one run: which are under way, which must wait, and what has come back. */
export class Steps {
  private readonly interruption = new AbortController();
  private readonly underWay = new Set<string>();
  private readonly waiting = new Map<string, WaitingStep>();
  private arrived: { key?: string; facts: Fact[] }[] = [];
  private notify?: () => void;
  private hasNews = false;
  /** The first unexpected error of a step. */
  fault?: { error: unknown };

  constructor() {
    setMaxListeners(0, this.interruption.signal);
  }

  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  get busy(): boolean {
    return this.underWay.size > 0;
  }

  /** A step that answered `pending` is asked again only after a wake, or when its time to check has come. */
  isReady(key: string, wakes: number): boolean {
    if (this.underWay.has(key)) return false;
    const pending = this.waiting.get(key);
    return !pending || pending.askedAtWakes !== wakes || (pending.recheckAt ?? Infinity) <= Date.now();
  }

  pending(): WaitingStep[] {
    return [...this.waiting.values()];
  }

  start(key: string, wakes: number, step: () => Promise<StepOutcome>): void {
    this.waiting.delete(key);
    const land = (outcome: StepOutcome) => {
      if ('pending' in outcome) this.waiting.set(key, { ...outcome.pending, askedAtWakes: wakes });
      this.arrived.push({ key, facts: 'facts' in outcome ? outcome.facts : [] });
      this.nudge();
    };
    const fail = (error: unknown) => {
      if (!this.signal.aborted) this.fault ??= { error };
      land({ facts: [] });
    };
    this.underWay.add(key);
    step().then(land, fail);
  }

  /** Passes on a fact from a step that is still under way. */
  report(fact: Fact): void {
    this.arrived.push({ facts: [fact] });
    this.nudge();
  }

  /** A step counts as under way until its facts have been taken here, so that it is never started twice. */
  takeFacts(): Fact[] {
    const { arrived } = this;
    this.arrived = [];
    this.hasNews = false;
    const taken: Fact[] = [];
    for (const { key, facts } of arrived) {
      if (key !== undefined) this.underWay.delete(key);
      taken.push(...facts);
    }
    return taken;
  }

  /** Resolves when a step has come back, or `nudge` was called, since facts were last taken. */
  async news(): Promise<void> {
    if (!this.hasNews) await new Promise<void>((resolve) => (this.notify = resolve));
  }

  nudge(): void {
    this.hasNews = true;
    this.notify?.();
  }

  /** Aborts every step. What comes back afterwards is of no account. */
  interrupt(): void {
    if (!this.signal.aborted) this.interruption.abort();
    this.nudge();
  }
}
