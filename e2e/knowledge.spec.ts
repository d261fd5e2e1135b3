import { connect } from '@ferrule/sdk';
import { eventually, serversMissing, startEmbeddingServer } from '@ferrule/testing';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { agent } from './support/definitions.js';
import { newCorpus } from './support/knowledge.js';
import { type Rig, startRig } from './support/rig.js';
import { pathsOf, startSpanReceiver } from './support/span-receiver.js';

const leave = '# Leave\n\nParental leave lasts sixteen weeks.';
const pay = '# Pay\n\nSalaries are paid monthly.';

describe.skipIf(await serversMissing('nats', 'postgres'))('knowledge', () => {
  let rig: Rig;
  let first, second, spans;
  beforeAll(async () => {
    [first, second, spans] = await Promise.all([
      startEmbeddingServer(),
      startEmbeddingServer({ dimensions: 64 }),
      startSpanReceiver(),
    ]);
    const modelAt = ({ baseUrl }, model: string) => ({ provider: 'openai', model, baseUrl });
    rig = await startRig({
      replicas: { 'rag-indexer': 1 },
      env: { ...spans.env, OTHER_KEY: 'the-key-of-another-tenant' },
      configuration: {
        embeddings: { first: modelAt(first, 'first'), second: modelAt(second, 'second') },
        defaultEmbedding: 'first',
        reranker: { model: 'absent', path: 'absent' },
        tenants: { other: { adminKey: { env: 'OTHER_KEY' } } },
      },
    });
  });
  afterEach(() => first.fail(0));
  afterAll(async () => {
    await rig?.stop();
    await Promise.all([first?.stop(), second?.stop(), spans?.stop()]);
  });

  const corpus = (spec?: object) => newCorpus(rig.client, spec);
  const http = (path: string, init = {}) =>
    fetch(rig.stack.url + path, {
      ...init,
      headers: { authorization: `Bearer ${rig.stack.apiKey}`, ...init.headers },
    });
  const holding = (word: string) => {
    const release = first.hold(({ body }) => body.input.join().includes(word));
    onTestFinished(release);
    const reached = () =>
      eventually(() => expect(JSON.stringify(first.requests.map(({ body }) => body))).toContain(word));
    return { release, reached };
  };

  it('takes a file over HTTP, and finds a cited passage in every mode, under the trace of its request', async () => {
    const book = await corpus();
    const traceId = 'ab'.repeat(16);
    const headers = { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` };
    const path = `/v1/corpora/${book.name}/documents/${encodeURIComponent('hr/rules.md')}`;
    const body = Buffer.from(`\ufeff${leave}\n\n${pay}\0`, 'utf16le');
    const ingestion = await (
      await http(`${path}?metadata.team=people`, { method: 'PUT', body, headers })
    ).json();
    expect(await book.ended(ingestion)).toMatchObject({
      status: 'completed',
      outcome: 'indexed',
      chunks: 2,
      progress: 1,
    });
    const { text } = await (await http(`${path}/text`)).json();
    for (const mode of ['hybrid', 'vector', 'keyword']) {
      const found = await book.search('parental leave weeks', { mode, topK: 1, context: true });
      expect(found).toMatchObject({
        partial: false,
        degraded: false,
        context: expect.stringContaining('[1] hr/rules.md, Leave'),
      });
      const [{ location, ...passage }] = found.items;
      expect(passage).toMatchObject({ documentId: 'hr/rules.md', text: leave, metadata: { team: 'people' } });
      expect(text.slice(location.start, location.end)).toBe(leave);
    }
    // Only its stem is in the text, so only keywords can find it.
    expect(await book.texts('salary', { topK: 1 })).toEqual([pay]);
    await eventually(() =>
      expect(pathsOf(spans.spansOf(traceId), 'cd'.repeat(8))).toContain(`ingest ${book.name}`),
    );
  });

  it('refuses a form, whose envelope would be indexed as the file', async () => {
    const body = new FormData();
    body.set('file', new Blob([leave]), 'a.md');
    const reply = await http('/v1/corpora/forms/documents/a.md', { method: 'PUT', body });
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining('--data-binary')]);
  });

  it('skips unchanged content, and leaves no old chunk after a replace or a delete', async () => {
    const book = await corpus();
    await book.put('a', leave);
    expect((await book.put('a', leave)).outcome).toBe('unchanged');
    expect((await book.put('a', leave, { metadata: { year: 2026 } })).outcome).toBe('indexed');
    await book.put('a', pay);
    expect(await book.texts('leave salaries')).toEqual([pay]);
    await rig.client.call('documents.delete', { corpus: book.name, id: 'a' });
    expect(await book.texts('leave salaries')).toEqual([]);
    expect(await book.state()).toMatchObject({ documents: 0, chunks: 0 });
    await expect(rig.client.call('documents.text', { corpus: book.name, id: 'a' })).rejects.toMatchObject({
      code: 'not_found',
    });
    expect((await book.put('a', pay)).outcome).toBe('indexed');
  });

  it.for(['version', 'deletion'])(
    'lets a later %s win over a version that finishes after it',
    async (later) => {
      const book = await corpus();
      await book.put('a', leave);
      const slow = holding(book.name + 'slow');
      const earlier = await book.submit('a', `${book.name}slow leave`);
      await slow.reached();
      if (later === 'version') expect((await book.put('a', leave)).outcome).toBe('indexed');
      else await rig.client.call('documents.delete', { corpus: book.name, id: 'a' });
      slow.release();
      expect((await book.ended(earlier)).outcome).toBe('superseded');
      expect(await book.texts('leave')).toEqual(later === 'version' ? [leave] : []);
    },
  );

  it('keeps the version before when an ingestion is cancelled or its file cannot be read', async () => {
    const book = await corpus();
    await book.put('a', leave);
    const slow = holding('unwanted');
    const { id } = await book.submit('a', 'An unwanted leave.');
    await slow.reached();
    expect((await rig.client.call('ingestions.cancel', { id })).status).toBe('cancelled');
    slow.release();
    const file = await rig.client.putBlob(Buffer.from('%PDF-1.7 and nothing else'));
    await book.ended(await rig.client.call('documents.put', { corpus: book.name, id: 'a', file }));
    const failures = await rig.client.call('ingestions.list', { corpus: book.name, status: 'failed' });
    expect(failures.items).toMatchObject([{ documentId: 'a', error: { code: 'corrupt' } }]);
    expect(await book.texts('leave')).toEqual([leave]);
  });

  it('lets no corpus without vectors crowd out a better passage of another', async () => {
    const [plain, whole] = [await corpus({ embedding: 'none' }), await corpus()];
    await Promise.all([
      plain.put('a', 'Parental sixteen weeks of rain.'),
      plain.put('b', pay),
      whole.put('c', leave),
    ]);
    const { items } = await plain.search('parental leave lasts sixteen weeks', {
      corpora: [plain.name, whole.name],
    });
    expect(items.map(({ documentId }) => documentId)).toEqual(['c', 'a']);
  });

  it('filters, cuts off, and marks a search of several corpora as partial when one fails', async () => {
    const [one, two] = [await corpus(), await corpus()];
    await Promise.all([
      one.put('a', leave, { metadata: { year: 2025 } }),
      two.put('b', pay, { metadata: { year: 2026 } }),
    ]);
    const corpora = [one.name, two.name, 'absent'];
    const found = await one.search('salaries paid', { corpora });
    expect(found).toMatchObject({ partial: true, warnings: [expect.stringContaining('no corpus "absent"')] });
    expect(found.items.map(({ corpus: name }) => name)).toEqual([two.name, one.name]);
    expect(await one.texts('salaries paid', { corpora, filter: { year: [2024, 2025] } })).toEqual([leave]);
    expect(await one.texts('salaries paid', { corpora, mode: 'vector', minScore: 0.4 })).toEqual([pay]);
    await expect(one.search('leave', { corpora: ['absent'] })).rejects.toMatchObject({ code: 'not_found' });
  });

  it('keeps two tenants apart who write to corpora of one name at once', async () => {
    const book = await corpus();
    const other = await connect({ url: rig.stack.url, apiKey: 'the-key-of-another-tenant' });
    const [, { id }] = await Promise.all([
      book.put('a', leave),
      other.call('documents.put', { corpus: book.name, id: 'a', text: pay }),
    ]);
    await other.call('ingestions.get', { id, wait: '60s' });
    const request = { corpora: [book.name], query: 'leave salaries' };
    expect((await other.call('knowledge.search', request)).items).toMatchObject([{ text: pay }]);
    expect(await book.texts(request.query)).toEqual([leave]);
  });

  it('says that it is degraded without a model, and fills the vectors in later', async () => {
    const book = await corpus();
    first.fail(401);
    expect(await book.put('a', leave)).toMatchObject({
      status: 'completed',
      warnings: [expect.stringContaining('filled in later')],
    });
    expect(await book.search('leave', { mode: 'vector', rerank: true })).toMatchObject({
      items: [{ text: leave }],
      degraded: true,
      warnings: [expect.stringContaining('keyword only'), expect.stringContaining('not reranked')],
    });
    first.fail(0);
    await book.caughtUp();
    expect(await book.search('other words', { mode: 'vector' })).toMatchObject({
      items: [{ text: leave }],
      degraded: false,
    });
  });

  it('searches with the old model until the new one has caught up, and chunks anew for new settings', async () => {
    const book = await corpus({});
    await book.put('a', leave);
    const release = second.hold(({ body }) => body.input.join().includes('Parental'));
    await book.define({ embedding: 'second' });
    await eventually(() => expect(JSON.stringify(second.requests)).toContain('Parental'));
    await book.put('b', `${pay} Bonuses come yearly. Ask your manager about them.`);
    expect(await book.state()).toMatchObject({ embedding: 'first', catchingUp: true });
    expect(await book.texts('leave', { mode: 'vector' })).toHaveLength(2);
    release();
    await book.caughtUp();
    first.fail(500);
    expect(await book.state()).toMatchObject({ embedding: 'second', chunks: 2 });
    expect(await book.search('leave', { mode: 'vector' })).toMatchObject({
      degraded: false,
      items: [{ text: leave }, {}],
    });

    await book.define({ embedding: 'second', chunking: { size: 16 } });
    await book.caughtUp();
    expect((await book.state()).chunks).toBeGreaterThan(2);
    expect((await book.texts('bonuses', { mode: 'keyword' }))[0]).not.toContain('Salaries');
  });

  it('searches with an answer that the model makes up', async () => {
    const book = await corpus();
    await Promise.all([book.put('a', leave), book.put('b', pay)]);
    const { input } = rig.script({ text: 'Salaries are paid monthly.' });
    const [best] = (await book.search(input, { mode: 'vector', hyde: true })).items;
    expect(best).toMatchObject({ text: pay, score: expect.toSatisfy((score) => score > 0.3) });
  });

  it('follows relations from the entities that a query names', async () => {
    const book = await corpus({ graph: true });
    const fact = (from: string, to: string) =>
      rig.script({ text: JSON.stringify({ relations: [{ from, type: 'supplies', to }] }) }).input;
    const texts = [fact('Acme', 'Borax'), fact('Borax', 'Cobalt'), fact('Xenon', 'Yttrium')];
    await Promise.all(texts.map((text, index) => book.put(String(index), text)));
    expect(await book.texts('Whom does Acme depend on?', { mode: 'graph' })).toEqual(texts.slice(0, 2));
    await rig.client.call('documents.delete', { corpus: book.name, id: '0' });
    expect(await book.texts('Whom does Acme depend on?', { mode: 'graph' })).toEqual([]);
    expect((await book.put('3', 'The model answers this with no JSON.')).warnings).toEqual([
      expect.stringContaining('1 of 1'),
    ]);
  });

  it("gives an agent numbered passages from its own corpora only, and lists the run's sources", async () => {
    const [book, secret] = [await corpus(), await corpus()];
    await Promise.all([book.put('leave.md', leave), book.put('pay.md', pay), secret.put('a', leave)]);
    await rig.client.call(
      'definitions.apply',
      agent('hr', { knowledge: [book.name], tools: ['knowledge_*'] }),
    );
    const search = (query: string, more = {}) => ({
      name: 'knowledge_search',
      arguments: { query, topK: 1, ...more },
    });
    const calls = [
      search('leave'),
      search('salaries'),
      search('parental'),
      search('leave', { corpora: [secret.name] }),
    ];
    const run = await rig.run(rig.script({ calls }), { agent: 'hr' });
    expect(run.output.split('|')).toEqual([
      expect.stringMatching(/^\[1\] leave.md, Leave\n.*> Parental leave/s),
      expect.stringMatching(/^\[2\] pay.md/),
      expect.stringMatching(/^\[1\] leave.md/),
      expect.stringContaining("must be among this agent's `knowledge`"),
    ]);
    expect(run.sources).toMatchObject([
      { number: 1, corpus: book.name, documentId: 'leave.md' },
      { number: 2 },
    ]);

    const turn = (name: string, input: object) => ({ calls: [{ name, arguments: input }] });
    const turns = [
      turn('knowledge_add', { id: 'new', text: 'Desks are shared.' }),
      turn('knowledge_delete', { id: 'pay.md' }),
    ];
    const { id } = await rig.start(rig.script(...turns, turn('knowledge_list', {})), { agent: 'hr' });
    for (let asked = 0; asked < turns.length; asked++)
      await rig.client.call('approvals.decide', {
        id: (await rig.client.wait(id)).waitingFor[0].id,
        decision: 'approve',
      });
    expect(
      JSON.parse((await rig.ended(id)).output)
        .items.map((item) => item.id)
        .sort(),
    ).toEqual(['leave.md', 'new']);
    // The gate filled in the corpus, which is not a person's change.
    const { items: events } = await rig.client.call('runs.events', { id });
    const notes = events.filter(({ type }) => type === 'tool_result').map(({ data }) => data.note);
    expect(notes).toEqual([undefined, undefined, undefined]);
  });
});
