import { serviceNames } from '@ferrule/contracts';
import { startEmbeddingServer } from '@ferrule/testing';
import { quantile } from '../report.js';
import { repeat, type Scenario, startStack } from './scenario.js';
import { SyntheticCorpus } from './synthetic-corpus.js';

const [users, memoriesEach, warmUps, timedQueries] = [1000, 100, 100, 1000];
const wordsEach = 20;

/**
 * `memories.search` over NATS, one query at a time, each for another user. A loopback server stands in for the
 * embedding model, and the request to it is within the time.
 */
export const recall: Scenario = async (cleanUp) => {
  const embeddings = await startEmbeddingServer({ dimensions: 384 });
  cleanUp.push(() => embeddings.stop());
  const { client } = await startStack(cleanUp, {
    replicas: Object.fromEntries(
      serviceNames.map((name) => [name, ['storage', 'memory'].includes(name) ? 1 : 0]),
    ),
    configuration: {
      embeddings: { words: { provider: 'openai', model: 'words', baseUrl: embeddings.baseUrl } },
      defaultEmbedding: 'words',
    },
  });
  const texts = new SyntheticCorpus(10_000).chunks.map(({ text }) =>
    text.split(' ').slice(0, wordsEach).join(' '),
  );
  const textOf = (user: number, memory: number) =>
    `${texts[(user * memoriesEach + memory) % texts.length] ?? ''} ${memory}`;

  let next = 0;
  const startedAt = performance.now();
  await repeat(users, 3, async () => {
    const user = next++;
    const items = Array.from({ length: memoriesEach }, (_, memory) => ({ text: textOf(user, memory) }));
    const [warning] = (await client.call('memories.add', { userId: `user-${user}`, items })).warnings;
    if (warning !== undefined) throw new Error(warning);
    embeddings.requests.length = 0;
  });
  const writtenPerSecond = Math.round((users * memoriesEach * 1000) / (performance.now() - startedAt));

  const times: number[] = [];
  for (let round = 0; round < warmUps + timedQueries; round++) {
    const user = (round * 617) % users;
    const query = textOf(user, round % memoriesEach)
      .split(' ')
      .slice(0, 8)
      .join(' ');
    const askedAt = performance.now();
    const { items, degraded } = await client.call('memories.search', { userId: `user-${user}`, query });
    times.push(performance.now() - askedAt);
    if (degraded || items.length === 0) throw new Error('A search was degraded, or found nothing.');
  }
  const at = (share: number) => quantile(times.slice(warmUps), share);
  return {
    memories: users * memoriesEach,
    users,
    writtenPerSecond,
    p50Ms: at(0.5),
    p95Ms: at(0.95),
    p99Ms: at(0.99),
  };
};
