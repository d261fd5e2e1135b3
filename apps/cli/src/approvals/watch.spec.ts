import { FerruleError } from '@ferrule/contracts';
import { expect, it, vi } from 'vitest';
import { note } from '../terminal/output.js';
import { watch } from './watch.command.js';

const client = vi.hoisted(() => ({ list: vi.fn(), call: vi.fn() }));
const closing = vi.hoisted(() => new AbortController());
vi.mock('../connection.js', () => ({ withClient: (_flags, work) => work(client) }));
vi.mock('../terminal/output.js', () => ({
  note: vi.fn(),
  print: vi.fn(),
  visible: String,
  outputClosed: closing.signal,
}));

it('outlasts a request that is erased between two looks', async () => {
  const request = { id: 'apr_1', kind: 'tool_call', status: 'pending', revision: 1, votes: [], terms: [] };
  client.list.mockReturnValueOnce([request]).mockImplementation(() => {
    closing.abort();
    return [];
  });
  client.call.mockRejectedValue(new FerruleError('not_found', 'There is no such request.'));
  await watch({});
  expect(note).toHaveBeenCalledWith('apr_1 was erased.', 'dim');
});
