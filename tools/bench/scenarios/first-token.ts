import { defaultTenant, subjects } from '@ferrule/contracts';
import { startModelServer } from '@ferrule/testing';
import { connect } from '@nats-io/transport-node';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../report.js';
import { startSpanSink } from '../span-sink.js';
import { applyAgent, type Scenario, startStack } from './scenario.js';

const [warmUps, samples] = [300, 500];

function quantiles(times: number[]): { p50Ms: number; p95Ms: number } {
  const warm = times.slice(warmUps);
  return { p50Ms: quantile(warm, 0.5, 2), p95Ms: quantile(warm, 0.95, 2) };
}

/** From sending `runs.start` on NATS to the first delta, in turns with asking the model directly. */
export const firstToken: Scenario = async (cleanUp) => {
  const [model, sink] = await Promise.all([
    startModelServer(() => ({ text: 'Hello there.' }), { record: false }),
    startSpanSink('chat'),
  ]);
  cleanUp.push(
    () => model.stop(),
    () => sink.stop(),
  );
  const { stack, client } = await startStack(cleanUp, {
    env: { FERRULE_MODEL: 'openai:bench', OPENAI_BASE_URL: model.url, OTEL_EXPORTER_OTLP_ENDPOINT: sink.url },
  });
  await applyAgent(client, 'greeter', { instructions: 'Greet.', tools: ['clock_now'] });
  const nats = await connect({ servers: stack.nats.url });
  cleanUp.push(() => nats.close());

  async function throughFerrule(): Promise<number> {
    const id = randomUUID();
    const delta = new Promise<number>((resolve) => {
      const callback = () => resolve(performance.now());
      nats.subscribe(subjects.runEvents(defaultTenant, id, 'delta'), { max: 1, callback });
    });
    await nats.flush();
    const sentAt = performance.now();
    await client.call('runs.start', { id, agent: 'greeter', input: 'Hello' });
    const arrivedAt = await delta;
    if ((await client.wait(id)).output !== 'Hello there.') throw new Error(`The run ${id} went wrong.`);
    return arrivedAt - sentAt;
  }

  async function directly(): Promise<number> {
    const sentAt = performance.now();
    const body = JSON.stringify({
      model: 'bench',
      stream: true,
      messages: [{ role: 'user', content: 'Hello' }],
    });
    const sent = request(`${model.url}/chat/completions`, { method: 'POST' }).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    let arrivedAt: number | undefined;
    response.on('data', (chunk: Buffer) => {
      if (chunk.includes('Hello')) arrivedAt ??= performance.now();
    });
    await finished(response);
    if (arrivedAt === undefined) throw new Error('The model did not greet.');
    return arrivedAt - sentAt;
  }

  const times = { ferrule: [] as number[], direct: [] as number[] };
  for (let turn = 0; turn < warmUps + samples; turn++) {
    times.ferrule.push(await throughFerrule());
    // What follows a run, such as its result's delivery, is not the direct request's to wait for.
    await sleep(10);
    times.direct.push(await directly());
  }
  const [ferrule, direct] = [quantiles(times.ferrule), quantiles(times.direct)];
  return { ferrule, direct, addedP50Ms: Number((ferrule.p50Ms - direct.p50Ms).toFixed(2)) };
};
