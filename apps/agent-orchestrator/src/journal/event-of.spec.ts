import { expect, it } from 'vitest';
import { eventOf } from './event-of.js';

it('gives each event the time of its entry, in whatever order they come', () => {
  const times = [1798761599007, 1798761599999, 1798761600000, 1798761599050, 0, -1];
  expect(times.map((at) => eventOf('run', { type: 'started', seq: 2, at }).at)).toEqual(
    times.map((at) => new Date(at).toISOString()),
  );
});
