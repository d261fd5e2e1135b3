import { connect } from '@ferrule/sdk';
import { runProcess } from '@ferrule/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { quantile } from '../report.js';
import { applyAgent, type Scenario, startStack } from './scenario.js';

/** The limits of the flooding tenants, in runs a second. */
const limits = [5, 10, 20];
const phaseSeconds = 10;
const rounds = 3;
const floodScript = fileURLToPath(new URL('flood.mjs', import.meta.url));

/** Starts work at a steady rate, whether or not earlier work has ended. */
async function atRate(perSecond: number, work: () => Promise<unknown>): Promise<void> {
  const startedAt = performance.now();
  const begun: Promise<unknown>[] = [];
  for (let count = 0; count < perSecond * phaseSeconds; count++) {
    await sleep(Math.max(startedAt + (count * 1000) / perSecond - performance.now(), 0));
    begun.push(work());
  }
  await Promise.all(begun);
}

function percentilesOf(times: number[]): { p50Ms: number; p95Ms: number } {
  return { p50Ms: quantile(times, 0.5), p95Ms: quantile(times, 0.95) };
}

/** One tenant's time from request to result over HTTP: alone, and beside a tenant that sends ten times its limit. */
export const fairness: Scenario = async (cleanUp) => {
  const keyOf = (limit: number) => `the-first-key-of-noisy-${limit}`;
  const tenants = limits.map(
    (limit) =>
      [`noisy-${limit}`, { adminKey: { env: `KEY_${limit}` }, limits: { runsPerSecond: limit } }] as const,
  );
  const { stack } = await startStack(cleanUp, {
    env: Object.fromEntries(limits.map((limit) => [`KEY_${limit}`, keyOf(limit)])),
    configuration: { tenants: Object.fromEntries(tenants) },
  });
  const quiet = await connect({ url: stack.url, apiKey: stack.apiKey });
  const noisy = await Promise.all(limits.map((limit) => connect({ url: stack.url, apiKey: keyOf(limit) })));
  const script = [{ calls: [{ tool: 'clock_now', arguments: {} }] }, { text: 'Done.' }];
  for (const client of [quiet, ...noisy])
    await applyAgent(client, 'clerk', { model: 'scripted', tools: ['clock_now'], script });

  const request = { agent: 'clerk', input: 'What time is it?' };
  const timed = (times: number[]) =>
    atRate(10, async () => {
      const startedAt = performance.now();
      const { status } = await quiet.run(request);
      if (status !== 'completed') throw new Error(`A run is ${status}.`);
      times.push(performance.now() - startedAt);
    });
  const flood = async (limit: number) => {
    const order = {
      url: `${stack.url}/v1/runs`,
      key: keyOf(limit),
      body: request,
      perSecond: 10 * limit,
      seconds: phaseSeconds,
    };
    return JSON.parse(await runProcess(process.execPath, [floodScript, JSON.stringify(order)])) as object;
  };

  await Promise.all([timed([]), ...limits.map(flood)]);
  const timesAlone: number[] = [];
  const floods = limits.map((limit) => ({ limit, times: [] as number[], statuses: [] as object[] }));
  for (let round = 0; round < rounds; round++) {
    await timed(timesAlone);
    for (const { limit, times, statuses } of floods)
      statuses.push((await Promise.all([timed(times), flood(limit)]))[1]);
  }
  const alone = percentilesOf(timesAlone);
  const beside = floods.map(({ times, ...flood }) => {
    const figures = percentilesOf(times);
    return { ...flood, ...figures, p95Ratio: Number((figures.p95Ms / alone.p95Ms).toFixed(2)) };
  });
  return { alone, beside };
};
