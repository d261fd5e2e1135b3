import { type Approval, ignoreNotFound, isRetryable, pause } from '@ferrule/contracts';
import type { FerruleClient } from '@ferrule/sdk';
import { withClient } from '../connection.js';
import { note, outputClosed, print } from '../terminal/output.js';
import { describeOutcome, describeWithCommands } from './describe-request.js';
import { type FilterFlags, pendingRequests } from './pending.js';

/** Prints what differs from `known`, and brings it up to date. */
async function showNews(
  client: FerruleClient,
  flags: FilterFlags,
  known: Map<string, string>,
): Promise<void> {
  const announce = (request: Approval, text: string) =>
    print(flags.json ? JSON.stringify(request) : `${text}\n`);
  const gone = new Set(known.keys());
  for (const request of await pendingRequests(client, flags)) {
    const state = [request.revision, request.votes.length, request.escalated].join();
    if (known.get(request.id) !== state) announce(request, describeWithCommands([request]));
    known.set(request.id, state);
    gone.delete(request.id);
  }
  for (const id of gone) {
    const request = await client.call('approvals.get', { id }).catch(ignoreNotFound);
    if (request) announce(request, describeOutcome(request));
    else note(`${id} was erased.`, 'dim');
    known.delete(id);
  }
}

export async function watch(flags: FilterFlags): Promise<void> {
  await withClient(flags, async (client) => {
    const known = new Map<string, string>();
    await showNews(client, flags, known);
    note('Watching for requests. Ctrl-C ends it.', 'dim');
    for (let delayMs = 1000, reachable = true; !outputClosed.aborted;) {
      await pause(delayMs, outputClosed);
      const startedAt = Date.now();
      try {
        await showNews(client, flags, known);
        reachable = true;
      } catch (error) {
        if (!isRetryable(error)) throw error;
        if (reachable) note(`${error.message}\nStill trying.`, 'yellow');
        reachable = false;
      }
      // A long backlog is read less often, so that watching never keeps the service busy.
      delayMs = Math.min(Math.max(1000, 5 * (Date.now() - startedAt)), 30_000);
    }
  });
}
