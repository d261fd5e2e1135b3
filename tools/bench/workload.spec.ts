import { describe, expect, it, vi } from 'vitest';
import { drive, StepTimer, turns } from './drivers/workload.mjs';
import { mediansOf, quantile } from './report.js';
import { growthOf } from './soak/growth.js';

const load = { concurrency: 3, seconds: 0 };

function agent(calls: number, answer = (input: string) => input) {
  const timer = new StepTimer();
  return {
    async run(input: string) {
      for (let call = 0; call < calls; call++) timer.mark(input);
      return answer(input);
    },
    takeTimes: () => timer.take(),
  };
}

describe('the benchmark', () => {
  it('counts only runs that made every call and gave the right answer', async () => {
    expect(await drive(agent(turns), load)).toMatchObject({ runs: 3, calls: 30 });
    await expect(drive(agent(turns - 1), load)).rejects.toThrow('3 runs made 27 echo calls, not 30');
    const wrong = agent(turns, () => 'other');
    await expect(drive(wrong, load)).rejects.toThrow('A run answered "other"');
  });

  it('takes a quantile by rank, whatever the order', () => {
    const samples = Array.from({ length: 200 }, (_, index) => 199.04 - index);
    expect([0.5, 0.95, 1].map((share) => quantile(samples, share))).toEqual([100, 190, 199]);
  });

  it('times a step within one run, also when runs interleave', () => {
    const timer = new StepTimer();
    const now = vi.spyOn(performance, 'now');
    for (const [at, run] of Object.entries({ 0: 'a', 1: 'b', 4: 'a', 10: 'b', 11: 'a' })) {
      now.mockReturnValue(Number(at));
      timer.mark(run);
    }
    now.mockRestore();
    expect(timer.take()).toEqual({ calls: 5, p50Ms: 7, p99Ms: 9 });
    expect(timer.take().calls).toBe(0);
  });

  it('tells a leak from a warm-up and from noise', () => {
    const samples = Array.from({ length: 40 }, (_, at) => ({
      leak: 50 + at,
      warm: Math.min(20 * at, 150),
      noisy: 20 + (at % 5) * 8,
    }));
    expect(growthOf(samples)).toMatchObject({
      leak: { early: 64.5, late: 84.5, flat: false },
      warm: { flat: true },
      noisy: { flat: true },
    });
  });

  it('takes the median of each figure', () => {
    const round = (n: number) => ({ stepsPerSecond: n, p50Ms: -n, p99Ms: n, cpuMsPerStep: n, kbPerRun: n });
    expect(mediansOf([100, 9, 20].map(round))).toEqual(round(20));
    expect(mediansOf([10, 20].map(round))).toEqual(round(15));
  });
});
