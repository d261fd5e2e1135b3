import { FerruleError, hasCode, type StartRun } from '@ferrule/contracts';
import { keysOf } from '../definitions/kinds.js';

/** Starts `KIND/NAME`, or else the agent of that name or, if there is none, the workflow. */
export async function startNamed<Started>(
  word: string,
  start: (target: Pick<StartRun, 'agent' | 'workflow'>) => Promise<Started>,
): Promise<Started> {
  const [key] = word.includes('/') ? keysOf([word]) : [];
  if (key && key.kind !== 'Agent' && key.kind !== 'Workflow')
    throw new FerruleError('invalid', 'Only an agent or a workflow can be run.');
  if (key) return start(key.kind === 'Agent' ? { agent: key.name } : { workflow: key.name });
  // Starting is the way to ask, since a client's key may not read definitions.
  return start({ agent: word }).catch((error: unknown) => {
    if (!isMissing(error, word)) throw error;
    return start({ workflow: word }).catch((second: unknown) => {
      throw isMissing(second, word) ? error : second;
    });
  });
}

/** As opposed to one of its members being missing. */
function isMissing(error: unknown, name: string): boolean {
  return (
    hasCode(error, 'not_found') && error.message.includes(`"${name}"`) && !error.message.includes(', which ')
  );
}
