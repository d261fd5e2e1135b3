import { FerruleError } from '@ferrule/contracts';
import { writeYaml } from '@ferrule/contracts/write-yaml';
import { type ConnectionFlags, withClient } from '../connection.js';
import { collect, printList, relativeTime } from '../terminal/layout.js';
import { printData, printJson } from '../terminal/output.js';
import { keysOf, kindNamed } from './kinds.js';

export async function get(
  kind: string | undefined,
  name: string | undefined,
  flags: ConnectionFlags & { version?: number; yaml?: boolean; mermaid?: boolean },
): Promise<void> {
  const [key, another] = keysOf([kind, name].filter((word) => word !== undefined));
  if (another) throw new FerruleError('invalid', 'Name one definition, or only a kind to list them all.');
  if (!key && flags.version)
    throw new FerruleError('invalid', "--version needs a definition's kind and name.");
  if (flags.mermaid && (key?.kind !== 'Workflow' || flags.json))
    throw new FerruleError('invalid', '--mermaid needs one workflow, and does not go with --json.');
  await withClient(flags, async (client) => {
    if (key) {
      const stored = await client.call('definitions.get', { ...key, version: flags.version });
      if (flags.json) printJson(stored);
      else if (flags.mermaid && stored.definition.kind === 'Workflow')
        printData((await import('./mermaid.js')).asMermaid(stored.definition.spec));
      else printData(writeYaml(stored.definition));
      return;
    }
    const all = await collect(
      client.list('definitions.list', { kind: kind === undefined ? kind : kindNamed(kind) }),
    );
    if (flags.yaml) {
      printData(all.map(({ definition }) => writeYaml(definition)).join('---\n'));
      return;
    }
    await printList(all, flags, 'There are none. Put some in force with `ferrule apply -f FILE`.', {
      KIND: ({ definition }) => definition.kind,
      NAME: ({ definition }) => definition.metadata.name,
      VERSION: ({ version }) => version,
      APPLIED: ({ appliedAt }) => relativeTime(appliedAt),
      LABELS: ({ definition: { metadata } }) =>
        metadata.labels &&
        Object.entries(metadata.labels)
          .map((pair) => pair.join('='))
          .join(),
    });
  });
}
