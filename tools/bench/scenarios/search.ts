import { openNatsBus, ServiceClient } from '@ferrule/bus';
import { encodeVector, type Hit, type Labels, serviceNames } from '@ferrule/contracts';
import { Stack } from '@ferrule/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { quantile } from '../report.js';
import { repeat, type Scenario } from './scenario.js';
import { type Sample, SyntheticCorpus } from './synthetic-corpus.js';

const sizes = (process.env.SEARCH_SIZES ?? '10000,100000').split(',').map(Number);
const documentChunks = 100;
const [warmUps, timedQueries, recallQueries, limit] = [30, 200, 50, 10];
const scope = { tenant: 'default', timeoutMs: 60_000 };
const space = 'synthetic';

const modes: Record<string, { text?: true; vector?: true; filter?: Labels }> = {
  hybrid: { text: true, vector: true },
  keyword: { text: true },
  vector: { vector: true },
  hybridInHalf: { text: true, vector: true, filter: { half: 0 } },
  hybridInOneDocument: { text: true, vector: true, filter: { document: 1 } },
};

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

function load(client: ServiceClient, collection: string, { chunks }: SyntheticCorpus): Promise<void> {
  let next = 0;
  return repeat(Math.ceil(chunks.length / documentChunks), 3, () => {
    const document = next++;
    const own = chunks.slice(document * documentChunks, (document + 1) * documentChunks);
    const content = {
      metadata: { document, half: document % 2 },
      chunks: own.map(({ text }) => ({ text, location: { start: 0, end: text.length } })),
      embedding: { space, vectors: own.map(({ vector }) => encodeVector(vector)) },
    };
    const whole = {
      documentId: String(document),
      version: 1,
      language: 'english',
      offset: 0,
      last: true,
    } as const;
    return client.call('index.write', { collection, ...whole, ...content }, scope);
  });
}

/** Waits until the terms are packed and, for a collection too large to scan, its HNSW index is built. */
async function settle(database: pg.Client, indexes: number): Promise<void> {
  const settled = `SELECT FROM storage.index_loose_terms HAVING count(*) < 256 * $1::integer AND $2 = (
    SELECT count(*) FROM pg_index WHERE indisvalid AND indexrelid::regclass::text LIKE '%hnsw%')`;
  for (const deadline = Date.now() + 600_000; Date.now() < deadline;) {
    if ((await database.query(settled, [sizes.length, indexes])).rowCount) return;
    await sleep(250);
  }
  throw new Error('The index did not settle within ten minutes.');
}

async function measure(client: ServiceClient, database: pg.Client, size: number): Promise<object> {
  const [collection, corpus] = [`chunks-${size}`, new SyntheticCorpus(size)];
  async function search(query: Sample, { text, vector, filter }: (typeof modes)[string]): Promise<Hit[]> {
    const sides = {
      text: text && { query: query.text, language: 'english' as const },
      vector: vector && { space, values: encodeVector(query.vector), weight: 0.5 },
    };
    const { hits } = await client.call('index.search', { collection, filter, limit, ...sides }, scope);
    if (vector && hits.length !== limit) throw new Error(`A search gave ${hits.length} hits, not ${limit}.`);
    return hits;
  }

  const loadSeconds = await secondsOf(() => load(client, collection, corpus));
  const settleSeconds = await secondsOf(async () => {
    await search(corpus.query(), { vector: true });
    await settle(database, sizes.filter((other) => other > 3125 && other <= size).length);
  });
  const figures: Record<string, unknown> = {
    chunks: size,
    chunksWrittenPerSecond: Math.round(size / loadSeconds),
    settleSeconds: Number(settleSeconds.toFixed(1)),
  };
  for (const [name, mode] of Object.entries(modes)) {
    console.error(JSON.stringify(figures));
    const times: number[] = [];
    for (const query of Array.from({ length: warmUps + timedQueries }, () => corpus.query()))
      times.push(1000 * (await secondsOf(() => search(query, mode))));
    const warm = times.slice(warmUps);
    figures[name] = { p50Ms: quantile(warm, 0.5), p95Ms: quantile(warm, 0.95) };
  }
  let recalled = 0;
  await repeat(recallQueries, 1, async () => {
    const query = corpus.query();
    const exact = corpus.nearest(query.vector, limit);
    const hits = await search(query, { vector: true });
    recalled += hits.filter((hit) =>
      exact.includes(Number(hit.documentId) * documentChunks + hit.position),
    ).length;
  });
  return { ...figures, vectorRecallAt10: recalled / (recallQueries * limit) };
}

/** `index.search` over NATS, one query at a time, on PostgreSQL as installed. SEARCH_SIZES lists rising sizes. */
export const search: Scenario = async (cleanUp) => {
  const stack = await Stack.start({
    replicas: Object.fromEntries(serviceNames.map((name) => [name, name === 'storage' ? 1 : 0])),
  });
  cleanUp.push(() => stack.stop('SIGKILL'));
  const bus = await openNatsBus({
    url: stack.nats.url,
    name: 'bench',
    waitForServer: false,
    onTrouble: console.error,
  });
  const database = new pg.Client(stack.postgres.url);
  cleanUp.push(() => Promise.all([bus.close(), database.end()]));
  await Promise.all([bus.ready(), database.connect()]);
  const results: object[] = [];
  for (const size of sizes) results.push(await measure(new ServiceClient(bus), database, size));
  return results;
};
