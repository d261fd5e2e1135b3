import type { RunStatus } from '@ferrule/contracts';
import { quantile } from '../report.js';
import { reportsMemory, settledMemory } from './memory.js';
import { applyAgent, repeat, type Scenario, startStack } from './scenario.js';

const waitingRuns = 10_000;

/** What runs that wait for approval cost the orchestrator, and new runs. */
export const waiting: Scenario = async (cleanUp) => {
  const { stack, client } = await startStack(cleanUp, { replicas: { 'agent-orchestrator': 0 } });
  const orchestrator = stack.launch('agent-orchestrator', reportsMemory);
  await orchestrator.ready();
  const script = [{ calls: [{ tool: 'clock_now' }] }, { text: 'Done.' }];
  const spec = { model: 'scripted', tools: ['clock_now'], script };
  await applyAgent(client, 'free', spec);
  await applyAgent(client, 'gated', { ...spec, approvals: [{ timeout: '1d' }] });

  async function run(agent: string, wanted: RunStatus): Promise<number> {
    const startedAt = performance.now();
    const { status } = await client.run({ agent, input: 'Go.' });
    if (status !== wanted) throw new Error(`A run of ${agent} is ${status}, not ${wanted}.`);
    return performance.now() - startedAt;
  }
  async function measure() {
    const times: number[] = [];
    await repeat(1000, 1, async () => times.push(await run('free', 'completed')));
    const startedAt = performance.now();
    await repeat(5000, 64, () => run('free', 'completed'));
    const runsPerSecond = Math.round(5_000_000 / (performance.now() - startedAt));
    const runP50Ms = quantile(times, 0.5);
    return { runP50Ms, runsPerSecond, ...(await settledMemory(orchestrator)) };
  }

  // The same load first, so that the heap has grown to its working size and the code is compiled.
  await repeat(waitingRuns, 64, () => run('free', 'completed'));
  const before = await measure();
  await repeat(waitingRuns, 64, () => run('gated', 'waiting'));
  const after = await measure();
  let pending = 0;
  for await (const { kind } of client.list('approvals.list', { status: 'pending', limit: 500 }))
    if (kind === 'tool_call') pending++;
  return { pending, before, after };
};
