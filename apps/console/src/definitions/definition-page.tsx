import type { Definition, DefinitionKind, StoredDefinition } from '@ferrule/contracts';
import { writeYaml } from '@ferrule/contracts/write-yaml';
import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { useAction, useOperation } from '../api/queries.js';
import { useQueryFields } from '../shell/addresses.js';
import { Badge } from '../ui/badge.js';
import { ConfirmButton } from '../ui/confirm.js';
import { Diff } from '../ui/diff.js';
import { Select } from '../ui/fields.js';
import { Page, Tabs } from '../ui/page.js';
import { ErrorNote, Loaded } from '../ui/states.js';
import { exactTime } from '../ui/time.js';
import { DefinitionEditor } from './definition-editor.js';

export const addressOf = ({ kind, metadata }: Definition): string => `/definitions/${kind}/${metadata.name}`;

const yamlOf = ({ definition }: StoredDefinition) => writeYaml(definition, 100);

interface Key {
  kind: DefinitionKind;
  name: string;
}

function Changes({ latest, ...key }: Key & { latest: number }): ReactNode {
  const [fields, change] = useQueryFields();
  const to = Number(fields.to) || latest;
  const from = Number(fields.from) || Math.max(to - 1, 1);
  const before = useOperation('definitions.get', { ...key, version: from }, { everyMs: false });
  const after = useOperation('definitions.get', { ...key, version: to }, { everyMs: false });
  const options = Array.from({ length: Math.min(latest, 500) }, (_, index) => String(latest - index));
  return (
    <div className="card stack">
      <div className="row">
        <Select
          label="From version"
          value={String(from)}
          options={options}
          onChange={(from) => change({ from })}
        />
        <Select label="To version" value={String(to)} options={options} onChange={(to) => change({ to })} />
      </div>
      <Loaded query={before}>
        {(old) => (
          <Loaded query={after}>
            {(next) => (
              <Diff
                label={`${exactTime(old.appliedAt)} → ${exactTime(next.appliedAt)}`}
                before={yamlOf(old)}
                after={yamlOf(next)}
              />
            )}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}

export function DefinitionPage({ kind, name }: Key): ReactNode {
  const query = useOperation('definitions.get', { kind, name }, { everyMs: 10_000 });
  const [{ tab = 'text' }, change] = useQueryFields();
  const [, navigate] = useLocation();
  const deleting = useAction('definitions.delete', () => navigate('/definitions'));
  const { version = 1, appliedAt, source } = query.data ?? {};
  const tabs: [string, string][] = [['text', 'In force']];
  if (version > 1) tabs.push(['changes', 'Changes']);
  if (source === undefined) tabs.push(['edit', 'Edit']);
  return (
    <Page
      title={name}
      mark={<Badge>{kind}</Badge>}
      up={['Definitions', '/definitions']}
      lead={
        appliedAt &&
        `Version ${version}, applied ${exactTime(appliedAt)}.${source ? ` It is kept in ${source}, and is changed there.` : ''}`
      }
      actions={
        appliedAt &&
        source === undefined && (
          <ConfirmButton
            icon={Trash2}
            label="Delete"
            question={`Delete ${name}?`}
            onConfirm={() => deleting.mutate({ kind, name })}
          >
            It goes out of force at once. Runs under way keep their version.
          </ConfirmButton>
        )
      }
    >
      <ErrorNote error={deleting.error} />
      <Tabs label="Parts of the definition" tabs={tabs} current={tab} onChange={(tab) => change({ tab })} />
      <Loaded query={query}>
        {(stored) =>
          tab === 'changes' ? (
            <Changes kind={kind} name={name} latest={version} />
          ) : tab === 'edit' ? (
            <DefinitionEditor start={yamlOf(stored)} />
          ) : (
            <pre className="whole">{yamlOf(stored)}</pre>
          )
        }
      </Loaded>
    </Page>
  );
}
