import type { ServiceName } from '@ferrule/contracts';
import { serversMissing, type Stack } from '@ferrule/testing';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { victims } from '../../tools/chaos/faults.js';
import { seeded } from '../../tools/chaos/seeded.js';
import { judge } from '../../tools/chaos/verdict.js';
import { Workload } from '../../tools/chaos/workload.js';

const preload = new URL('die-at-fault-point.mjs', import.meta.url);

/** The test goes on until these have had their turn. Any other point that is passed meanwhile has one too. */
const required: Record<(typeof victims)[number], string[]> = {
  'agent-orchestrator': [
    ...['commit insert-runs', 'commit LeasesRepository.claim', 'commit LeasesRepository.signal'],
    ...['called', 'settled', 'parked', 'ended'].map((entry) => `commit journal ${entry}`),
    ...['effect model', 'publish results', 'publish reply', 'commit take-outbox'],
    ...['acknowledge FERRULE_SUBMIT_default', 'acknowledge FERRULE_WORK'],
  ],
  'tool-runner': [
    ...[
      'commit claim-calls',
      'effect unsafe tool',
      'effect read tool',
      'commit settle-calls',
      'publish work',
    ],
    ...['enterSlot', 'expire', 'reopen', 'refuse', 'cancel'].map((method) => `commit Ledger.${method}`),
  ],
  hitl: [
    ...['RequestsService.open', 'ApprovalsService.decideAs', 'RequestUpkeep.keepDeadlines'].map(
      (caller) => `commit RequestWriter.write for ${caller}`,
    ),
    ...['publish work', 'publish events.approvals', 'publish reply'],
  ],
  storage: ['commit DefinitionsRepository.save for DefinitionsService.apply', 'publish reply'],
};

/** Keeps one process of a service up, which dies once at each fault point. Gives a way to list those so far. */
async function supervise(stack: Stack, name: ServiceName, signal: AbortSignal): Promise<() => string[]> {
  const file = join(stack.directory, `${name}.points`);
  writeFileSync(file, '');
  await stack.processes(name)[0]!.stop();
  const env = {
    NODE_OPTIONS: `--import ${preload.href}`,
    FAULT_FILE: file,
    // A run that is taken over again and again without any progress is rightly given up.
    FAULT_AFTER: name === 'agent-orchestrator' ? 'after commit journal' : '',
  };
  void (async () => {
    while (!signal.aborted && (await stack.launch(name, env).exited).signal === 'SIGKILL');
  })();
  return () => readFileSync(file, 'utf8').split('\n').filter(Boolean);
}

it.skipIf(await serversMissing('nats', 'postgres'))(
  'keeps the promises when a service is killed at each fault point',
  { timeout: 600_000 },
  async () => {
    const options = { lease: '500ms', deadline: '10s', lostAnswers: 0.1, fsync: false };
    const workload = await Workload.start({
      chance: seeded('points'),
      replicas: { gateway: 0, 'rag-indexer': 0, memory: 0, triggers: 0 },
      ...options,
    });
    const over = new AbortController();
    onTestFinished(() => (over.abort(), workload.stop()));
    const lists = await Promise.all(victims.map((name) => supervise(workload.stack, name, over.signal)));
    const killedAt = () =>
      victims.flatMap((name, index) => lists[index]!().map((point) => `${name}: ${point}`));
    const wanted = victims.flatMap((name) =>
      required[name].flatMap((point) => [`${name}: before ${point}`, `${name}: after ${point}`]),
    );

    let jobs = 0;
    let last = { kills: 0, atJob: 0 };
    function isDone() {
      const points = killedAt();
      if (points.length > last.kills) last = { kills: points.length, atJob: jobs };
      return jobs > 600 || (jobs - last.atJob > 40 && wanted.every((point) => points.includes(point)));
    }
    async function drive() {
      while (!isDone()) {
        const job = `job-${jobs++}`;
        if (jobs % 10 === 0) await workload.define(`${10_000 + jobs}ms`);
        await workload.submit(job);
        await workload.resultWithin(job, 240_000);
      }
    }
    await Promise.all(Array.from({ length: 12 }, drive));

    const { breaches, endings, unknownOutcomes } = await judge(workload);
    console.log(
      `Killed at ${killedAt().length} points in ${jobs} runs, with ${unknownOutcomes} unknown outcomes.`,
    );
    expect(killedAt()).toEqual(expect.arrayContaining(wanted));
    expect(breaches).toEqual({ lost: [], repeated: [], unapproved: [], skipped: [] });
    // By chance, a run's holders can die eight times in a row before it makes progress, and it is then given up.
    const { 'failed: stalled': stalled = 0, ...others } = endings;
    expect(Object.keys(others).sort()).toEqual(['cancelled', 'completed']);
    expect(stalled).toBeLessThan(jobs / 10);
    expect(unknownOutcomes).toBeGreaterThan(0);
  },
);
