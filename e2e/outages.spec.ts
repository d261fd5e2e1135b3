import { serviceNames } from '@ferrule/contracts';
import { connect } from '@ferrule/sdk';
import { eventually, freePort, serversMissing, Stack } from '@ferrule/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startDatabaseProxy } from './support/database-proxy.js';
import { echoAgent } from './support/definitions.js';
import { heldTurn, type Rig, startRig } from './support/rig.js';

const missing = await serversMissing('nats', 'postgres');

const probe = (url: string, path: string) => fetch(url + path).then(({ status }) => status);

it.skipIf(missing)(
  'services that start before NATS and PostgreSQL are alive, and ready once those are',
  async () => {
    const stack = await Stack.start({
      fsync: false,
      replicas: Object.fromEntries(serviceNames.map((name) => [name, 0])),
    });
    onTestFinished(() => stack.stop('SIGKILL'));
    await Promise.all([stack.nats.halt(), stack.postgres.halt()]);
    const urls: Record<string, string> = {};
    for (const name of serviceNames.toReversed()) {
      const port = String(await freePort());
      stack.launch(name, { FERRULE_PORT: port });
      urls[name] = `http://127.0.0.1:${port}`;
    }
    const expectAll = (path: string, status: number, names: readonly string[] = serviceNames) =>
      Promise.all(
        names.map((name) =>
          eventually(async () => expect([name, await probe(urls[name]!, path)]).toEqual([name, status])),
        ),
      );

    await expectAll('/healthz', 200);
    await expectAll('/readyz', 503);
    await stack.nats.resume();
    await expectAll('/readyz', 200, ['gateway']);
    await expectAll('/readyz', 503, ['storage', 'tool-runner', 'agent-orchestrator']);
    await stack.postgres.resume();
    await expectAll('/readyz', 200);

    const client = await connect({ url: urls.gateway!, apiKey: stack.apiKey });
    await client.call('definitions.apply', echoAgent('echo'));
    expect((await client.run({ agent: 'echo', input: 'Hello' })).output).toBe('Hello');
  },
);

describe.skipIf(missing)('an outage', () => {
  let rig: Rig;
  beforeAll(async () => {
    rig = await startRig({ configuration: { runs: { lease: '3s' } }, replicas: { gateway: 0 } });
  });
  afterAll(() => rig?.stop());

  const resultsOf = (id: string) =>
    eventually(async () => {
      const results = (await rig.results()).filter((run) => run.id === id);
      expect(results).not.toEqual([]);
      return results;
    });

  it.each(['nats', 'postgres'] as const)(
    'of %s loses and repeats nothing of the runs in flight',
    async (server) => {
      const [parked, sent, next] = [rig.heldJob('charge'), rig.heldJob('charge'), rig.job('charge')];
      const turns = [heldTurn({ calls: [next] }), heldTurn()];
      const talks = [
        rig.script({ calls: [parked] }),
        rig.script({ calls: [sent] }),
        ...turns.map((turn) => rig.script(turn)),
      ];
      await rig.start(talks[0]!);
      await rig.waiting(talks[0]!.id, 'tool');
      await Promise.all(talks.slice(1).map((talk) => rig.start(talk).then(() => talk.asked())));
      await sent.reached();

      await rig.stack[server].halt();
      for (const held of [parked, sent, ...turns]) held.open();
      for (const service of rig.stack.processes()) {
        const url = await service.ready();
        await eventually(async () => expect(await probe(url, '/readyz')).toBe(503));
        expect(await probe(url, '/healthz')).toBe(200);
      }
      await rig.stack[server].resume();

      const results = await Promise.all(talks.map(({ id }) => resultsOf(id)));
      expect(results).toMatchObject(['done', 'done', 'done', 'Done.'].map((output) => [{ output }]));
      expect(talks.map((talk) => talk.turns())).toEqual([[0, 1], [0, 1], [0, 1], [0]]);
      expect([parked, sent, next].map((call) => call.received().length)).toEqual([1, 1, 1]);
    },
  );

  describe('that loses only the answer to a commit', () => {
    const proxies: Awaited<ReturnType<typeof startDatabaseProxy>>[] = [];
    afterAll(() => proxies.forEach((proxy) => proxy.stop()));

    async function startBehindProxies() {
      for (const name of ['agent-orchestrator', 'tool-runner'] as const)
        proxies.push(await startDatabaseProxy(rig.stack.databaseUrlOf(name)!));
      await Promise.all([
        rig.addOrchestrator({ DATABASE_URL: proxies[0]!.url }),
        rig.stack.launch('tool-runner', { DATABASE_URL: proxies[1]!.url }).ready(),
        rig.stack.launch('storage').ready(),
      ]);
    }

    beforeAll(async () => {
      await Promise.all(rig.stack.processes().map((service) => service.stop('SIGKILL')));
      await startBehindProxies();
    });

    it.each([
      ['the start', 0, '"created'],
      ['an append', 0, '"called'],
      ['the last append', 0, '"ended"'],
      ['the claim', 1, 'shop_charge'],
      ['the settlement', 1, 'receipt'],
    ])('of %s is read back, and nothing is repeated', async (_, proxy, text) => {
      const charge = rig.job('charge', () => 'receipt');
      const talk = rig.script({ calls: [charge] });
      const lost = proxies[proxy]!.loseAnswerTo(text);
      await Promise.all([lost, rig.run(talk, { sessionId: talk.id })]);
      expect(await resultsOf(talk.id)).toMatchObject([{ output: 'receipt' }]);
      expect([talk.turns(), charge.received().length]).toEqual([[0, 1], 1]);
      expect(rig.askerOf(await talk.asked()).output).not.toMatch(new RegExp(`${talk.id}.*Lost the lease`));
    });
  });

  it('of all of Ferrule, which exits with 0, keeps submissions until it is back', async () => {
    const exits = await Promise.all(rig.stack.processes().map((service) => service.stop()));
    expect(exits.map(({ code }) => code)).toEqual([0, 0, 0]);
    const talk = rig.script({ calls: [rig.job('charge')] });
    await rig.submit(talk.body);
    await rig.addOrchestrator();
    await Promise.all([rig.stack.launch('tool-runner').ready(), rig.stack.launch('storage').ready()]);
    expect(await resultsOf(talk.id)).toMatchObject([{ status: 'completed', output: 'done' }]);
  });
});
