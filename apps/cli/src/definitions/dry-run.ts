import { canonicalJson, type Definition } from '@ferrule/contracts';
import { writeYaml } from '@ferrule/contracts/write-yaml';
import { labelOf } from '@ferrule/service/settings';
import { structuredPatch } from 'diff';
import { print, printJson, visible } from '../terminal/output.js';

/** With sorted keys, since their order is no change. */
function comparable(definition?: Definition): string {
  return definition ? writeYaml(JSON.parse(canonicalJson(definition))) : '';
}

function diffOf(before: string, after: string): string[] {
  return structuredPatch('', '', before, after, '', '', { context: 3 }).hunks.flatMap(({ lines }, index) =>
    index > 0 ? ['…', ...lines] : lines,
  );
}

const outcomes = {
  create: 'would be created',
  change: 'would change',
  delete: 'would be deleted',
  none: 'unchanged',
};

export function showDryRun(
  plan: { inForce: readonly Definition[]; wanted: readonly Definition[]; doomed: readonly Definition[] },
  { json }: { json?: boolean },
): void {
  const current = new Map(plan.inForce.map((definition) => [labelOf(definition), definition]));
  const changes = [
    ...plan.wanted.map((definition) => {
      const before = current.get(labelOf(definition));
      const diff = diffOf(comparable(before), comparable(definition));
      return { definition, action: !before ? 'create' : diff.length > 0 ? 'change' : 'none', diff } as const;
    }),
    ...plan.doomed.map((definition) => ({ definition, action: 'delete' as const, diff: [] })),
  ];
  if (json) {
    printJson(
      changes.map(({ definition: { kind, metadata }, ...change }) => ({
        kind,
        name: metadata.name,
        ...change,
      })),
    );
    return;
  }
  for (const { definition, action, diff } of changes) {
    print(`${labelOf(definition)} ${outcomes[action]}`, 'bold');
    for (const line of diff)
      print(`  ${visible(line)}`, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim');
  }
}
