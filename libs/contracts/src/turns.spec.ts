import { expect, it } from 'vitest';
import { Turns } from './turns.js';

it('keeps no place for work that was aborted before it asked', async () => {
  const turns = new Turns(1, 60_000, () => new Error('Busy.'));
  const { signal } = new AbortController();
  const outcomes = await Promise.allSettled(
    [signal, AbortSignal.abort(), signal].map((one) => turns.take(one, async () => 'done')),
  );
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
});
