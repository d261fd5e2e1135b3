/** Lets only so many pieces of work run at a time, in the order of asking. */
export class Turns {
  private readonly waiting = new Set<() => void>();
  private taken = 0;

  /** `busy` makes the error for work that has waited `patienceMs`, or was aborted while it waited. */
  constructor(
    private readonly most: number,
    private readonly patienceMs: number,
    private readonly busy: () => Error,
  ) {}

  async take<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    if (this.taken < this.most) this.taken++;
    else await this.awaitTurn(signal);
    try {
      return await work();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.taken--;
    }
  }

  private awaitTurn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leaveQueue = () => {
        this.waiting.delete(take);
        clearTimeout(timer);
        signal.removeEventListener('abort', giveUp);
      };
      const take = () => {
        leaveQueue();
        resolve();
      };
      const giveUp = () => {
        leaveQueue();
        reject(this.busy());
      };
      const timer = setTimeout(giveUp, this.patienceMs);
      signal.addEventListener('abort', giveUp);
      this.waiting.add(take);
      if (signal.aborted) giveUp();
    });
  }
}
