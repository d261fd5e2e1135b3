import { ServiceClient } from '@ferrule/bus';
import {
  canonicalJson,
  Definition,
  DefinitionKind,
  DefinitionName,
  ExportedTime,
  exportPage,
  type Imported,
  importItems,
  internalSubjects,
  jsonBytes,
  limits,
  outcomeOf,
  type ReplyOf,
  tooLargeToExport,
  type ValidRequest,
} from '@ferrule/contracts';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DefinitionsRepository } from '../definitions/definitions.repository.js';
import { DefinitionsService } from '../definitions/definitions.service.js';
import { DefinitionHistoryRepository } from './definition-history.repository.js';

const Version = z.object({
  version: z.int32().positive(),
  appliedAt: ExportedTime,
  definition: Definition.refine(
    (definition) => jsonBytes(definition) <= limits.definitionBytes,
    'is too large',
  ),
});

const DefinitionRecord = z
  .object({
    kind: DefinitionKind,
    name: DefinitionName,
    /** Whether the last version is. */
    inForce: z.boolean(),
    versions: z.array(Version).min(1).max(10_000),
  })
  .refine(
    ({ kind, name, versions }) =>
      versions.every(({ definition }) => definition.kind === kind && definition.metadata.name === name),
    'holds a version of another definition',
  );
type DefinitionRecord = z.infer<typeof DefinitionRecord>;

@Injectable()
export class DefinitionTransfer {
  constructor(
    private readonly versions: DefinitionHistoryRepository,
    private readonly repository: DefinitionsRepository,
    private readonly definitions: DefinitionsService,
    private readonly services: ServiceClient,
  ) {}

  async export(
    tenant: string,
    { limit, cursor = '' }: ValidRequest<'exports.definitions'>,
  ): Promise<ReplyOf<'exports.definitions'>> {
    const [kind = '', name = ''] = cursor.split('/');
    const candidates = (await this.versions.heads(tenant, { kind, name }, limit + 1)).map((head) => ({
      cursor: `${head.kind}/${head.name}`,
      name: `${head.kind} ${head.name}`,
      read: async (): Promise<DefinitionRecord | string> => {
        const versions = await this.versions.read(tenant, head);
        return versions
          ? { kind: head.kind, name: head.name, inForce: head.inForce, versions }
          : tooLargeToExport;
      },
    }));
    return exportPage(candidates, limit, this.services, tenant);
  }

  import(
    tenant: string,
    { items }: ValidRequest<'imports.definitions'>,
  ): Promise<ReplyOf<'imports.definitions'>> {
    return importItems(items, DefinitionRecord, this.services, tenant, (record) => this.add(tenant, record));
  }

  /** Every version is stored, also when the last cannot be put in force, so that the history can follow. */
  private async add(tenant: string, { kind, name, inForce, versions }: DefinitionRecord): Promise<Imported> {
    const key = { tenant, kind, name };
    const wanted = inForce ? versions.at(-1) : undefined;
    const addedEarlier = await this.versions.addPast(key, wanted ? versions.slice(0, -1) : versions);
    const result = wanted ? await this.putInForce(tenant, wanted.definition).catch(outcomeOf) : undefined;
    const addedLast = wanted !== undefined && (await this.versions.addPast(key, [wanted]));
    const added = addedEarlier || addedLast;
    if (added) this.services.bus.publish(internalSubjects.changed('definitions', tenant), new Uint8Array());
    const numbers = await this.versions.numbersOf(key, versions);
    return {
      ...(result ?? { outcome: added ? 'imported' : 'present' }),
      versions: versions.map(({ version }, index) => ({ from: version, to: numbers[index] ?? version })),
    };
  }

  /** With every check of `definitions.apply`. Gives nothing if it is in force already. */
  private async putInForce(tenant: string, definition: Definition): Promise<Imported | undefined> {
    const current = await this.repository.find(tenant, definition.kind, definition.metadata.name);
    if (current)
      return canonicalJson(current.definition) === canonicalJson(definition)
        ? undefined
        : { outcome: 'conflict', reason: 'Another version is in force here, and stays so.' };
    await this.definitions.apply(tenant, definition);
    return { outcome: 'imported' };
  }
}
