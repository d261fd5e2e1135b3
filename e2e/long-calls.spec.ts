import { subjects } from '@ferrule/contracts';
import { defineTool, defineToolset, serveTools, z } from '@ferrule/sdk';
import { eventually, serversMissing } from '@ferrule/testing';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { agent, toolset } from './support/definitions.js';
import { latch } from './support/outside-service.js';
import { type Rig, startRig } from './support/rig.js';

describe.skipIf(await serversMissing('nats', 'postgres'))('long and failing tools', () => {
  let rig: Rig;
  beforeAll(async () => {
    const tools = { breaker: { failures: 2, pause: '3s' } };
    rig = await startRig({ configuration: { runs: { concurrency: 1, lease: '2s' }, tools } });
  });
  afterAll(() => rig?.stop());

  const newName = () => `t${randomUUID().slice(0, 8)}`;

  /** Serves one tool, and starts a run whose model calls it and answers with the result. */
  async function callServed(options: object) {
    const name = newName();
    const job = defineTool({
      name: 'job',
      description: 'A job.',
      input: z.object({}),
      timeout: '6h',
      ...options,
    });
    const served = await serveTools(defineToolset(name, [job]), { url: rig.stack.nats.url });
    onTestFinished(() => served.close());
    await rig.client.call('definitions.apply', toolset(name, { nats: {} }));
    await rig.client.call('definitions.apply', agent(name, { tools: [`${name}_*`] }));
    return (await rig.start(rig.script({ calls: [{ name: `${name}_job`, arguments: {} }] }), { agent: name }))
      .id;
  }

  /** Takes one call as a program without the SDK would, and promises to report on it. */
  async function takeRawCall(traits: object) {
    const name = newName();
    const tools = [{ name: 'job', description: 'A job.', ...traits }];
    await rig.client.call('definitions.apply', toolset(name, { nats: { tools } }));
    const calls = rig.nats.subscribe(subjects.toolCall('default', name, 'job'), { max: 1 });
    await rig.nats.flush();
    const { id } = await rig.client.call('tools.call', { name: `${name}_job` });
    const { value: message } = await calls[Symbol.asyncIterator]().next();
    message.respond('{"pending":true}');
    const { context, ticket } = message.json();
    const report = (more = {}) =>
      rig.client.call('calls.report', { callId: context.callId, ticket, ...more });
    return { id, report };
  }

  it('shows progress, holds no slot, and outlasts the runner that sent the call', async () => {
    const { opened, open } = latch();
    const execute = vi.fn(
      (_, { progress }) => (progress('Half way. token=abc123'), opened.then(() => 'built')),
    );
    const events = [];
    const watching = rig.nats.subscribe(subjects.runEvents('default', '*', 'tool_progress'), {
      callback: (_, message) => void events.push(message.json()),
    });
    onTestFinished(() => watching.unsubscribe());
    const id = await callServed({ execute });
    await eventually(() =>
      expect(events[0]).toMatchObject({ runId: id, data: { message: 'Half way. token=[redacted]' } }),
    );
    await rig.waiting(id, 'tool');
    expect((await rig.run(rig.script())).status).toBe('completed');

    await rig.stack.processes('tool-runner')[0].stop('SIGKILL');
    await rig.stack.launch('tool-runner').ready();
    // A claim that ran out with its runner would have been ended before this later one.
    const silent = await takeRawCall({ timeout: '3s' });
    await rig.waiting(silent.id, 'outcome_unknown');
    open();
    expect(await rig.ended(id)).toMatchObject({ status: 'completed', output: 'built' });
    expect(execute).toHaveBeenCalledOnce();
    expect((await rig.client.call('approvals.list', { runId: id })).items).toEqual([]);
  });

  it('cancels a call that the runner has let go of', async () => {
    const execute = vi.fn((_, { signal }) => once(signal, 'abort').then(() => 'stopped early'));
    const id = await callServed({ execute });
    await rig.waiting(id, 'tool');
    expect((await rig.cancel(id)).error.details.calls).toMatchObject([{ outcome: 'finished' }]);
  });

  it('takes a reported result once, and only with its ticket', async () => {
    const { id, report } = await takeRawCall({ timeout: '1h' });
    const result = (content: string) => ({ result: { success: true, content } });
    await expect(report({ ticket: 'guessed', ...result('forged') })).rejects.toMatchObject({
      code: 'not_found',
    });
    expect(await report()).toEqual({ stop: false });
    await report(result('first'));
    await report(result('second'));
    expect((await rig.ended(id)).output).toBe('first');
    expect(await report()).toEqual({ stop: true });
  });

  it('fails a reported read whose time is up, and records the late result of an unsafe call', async () => {
    const read = await takeRawCall({ timeout: '1s', effect: 'read' });
    expect((await rig.ended(read.id)).error.message).toContain('did not finish in time');
    const unsafe = await takeRawCall({ timeout: '1s' });
    await rig.waiting(unsafe.id, 'outcome_unknown');
    await unsafe.report({ result: { success: true, content: 'late' } });
    expect((await rig.ended(unsafe.id)).output).toBe('late');
  });

  it.for([
    ['confirms a success', () => 'receipt 7', undefined],
    ['finds nothing', () => undefined, 'outcome_unknown'],
    ['throws', () => Promise.reject(new Error('Down.')), 'outcome_unknown'],
  ])('sends nothing again when reconcile %s', async ([, reconcile, kind]) => {
    const execute = vi.fn(() => Promise.reject(new Error('Lost the line.')));
    const id = await callServed({ execute, reconcile });
    const run = await rig.client.call('runs.get', { id, wait: '30s' });
    expect(run.waitingFor[0]?.kind).toBe(kind);
    if (!kind) expect(run.output).toContain('receipt 7');
    expect(execute).toHaveBeenCalledOnce();
  });

  const failing = (times: number, status = 503) => {
    let count = 0;
    return (_, response) => (++count <= times ? response.writeHead(status).end() : 'found');
  };

  it.for([
    ['look', 2, 503, 3, 'found'],
    ['save', 1, 429, 2, 'found'],
    ['look', 1, 404, 1, 'HTTP 404'],
    ['charge', 1, 429, 1, 'HTTP 429'],
  ] as const)(
    'sends %s that fails %i times with %i in all %i times',
    async ([tool, times, status, sent, output]) => {
      const job = rig.job(tool, failing(times, status));
      expect((await rig.run(rig.script({ calls: [job] }))).output).toContain(output);
      expect(job.received()).toHaveLength(sent);
      expect(new Set(job.received().map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
    },
  );

  it('pauses a tool that keeps failing, names alternatives, and tries it again later', async () => {
    const name = newName();
    const input = { type: 'object', properties: { key: { type: 'string' } } };
    const tool = (more) => ({ url: `${rig.shopUrl}/look`, effect: 'read', retries: 0, input, ...more });
    const tools = [
      tool({ name: 'main', description: 'Weather forecast for a city.' }),
      tool({ name: 'backup', description: 'Weather forecast from a second source.' }),
      tool({ name: 'hidden', description: 'Weather forecast for a city.' }),
    ];
    await rig.client.call('definitions.apply', toolset(name, { http: { tools } }));
    await rig.client.call('definitions.apply', agent(name, { tools: [`${name}_main`, `${name}_backup`] }));
    const job = { ...rig.job('look', failing(2)), name: `${name}_main` };
    const turn = { calls: [job] };
    const script = rig.script(turn, turn, turn);
    await rig.run(script, { agent: name });
    const [first, second, third] = script
      .requests()
      .slice(1)
      .map(({ results }) => results[0]);
    expect(first).not.toContain('paused');
    expect(second).toContain(`may serve instead: ${name}_backup. If none does, tell the user`);
    expect(third).toMatch(/^This call was not made/);
    expect(job.received()).toHaveLength(2);
    await eventually(async () =>
      expect((await rig.run(rig.script(turn), { agent: name })).output).toBe('found'),
    );
  });
});
