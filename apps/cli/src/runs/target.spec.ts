import { expect, it } from 'vitest';
import { startNamed } from './target.js';

const start = async (target: object) => target;

it('starts the kind that is named', async () => {
  expect(await startNamed('agent/digest', start)).toEqual({ agent: 'digest' });
  expect(await startNamed('workflow/digest', start)).toEqual({ workflow: 'digest' });
});

it.each(['toolset', 'schedule', 'sensor', 'corpus', 'channel'])(
  'takes no %s for a workflow',
  async (kind) => {
    await expect(startNamed(`${kind}/digest`, start)).rejects.toThrow(
      'Only an agent or a workflow can be run.',
    );
  },
);
