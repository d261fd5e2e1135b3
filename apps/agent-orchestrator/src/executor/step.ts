import type { Wait } from '@ferrule/contracts';
import type { Ending, Fact, ModelAttempt } from '../journal/entries.js';
import type { RunState } from '../journal/run-state.js';
import type { Lease } from './lease.js';

/** What a model call or a tool call is given. */
export interface Step {
  lease: Lease;
  state: RunState;
  /** Aborted when the run stops or is handed over. */
  signal: AbortSignal;
  /** Says that a wait is over, before there is anything else to journal. */
  proceed: () => void;
  /** Set as a request to a model leaves, so that one which is cut short can still be journalled. */
  lastAttempt?: ModelAttempt;
}

/** A longer sleep, or wait for a retry, is spent parked and not in memory. */
export const longestPauseMs = 2000;

export interface Pending {
  wait: Wait;
  /** When to ask again, in case no wake comes. Without it, only a wake ends the wait. */
  recheckAt?: number;
  /** Lets those who can end such waits find the run: `model:NAME`, `resume:NAME` or `paused`. */
  queue?: string;
}

/** What a step comes back with: facts for the journal, or the news that it must wait. */
export type StepOutcome = { facts: Fact[] } | { pending: Pending };

/** Thrown by a step that finds that its run must end. */
export class EndRun extends Error {
  constructor(readonly ending: Ending) {
    super(ending.error?.message);
  }
}
