import { ServiceClient } from '@ferrule/bus';
import {
  allItems,
  type DefinitionKind,
  type DefinitionOf,
  ignoreNotFound,
  internalSubjects,
} from '@ferrule/contracts';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { SharedCache } from './shared-cache.js';

export interface Versioned<Kind extends DefinitionKind> {
  version: number;
  definition: DefinitionOf<Kind>;
}

/** Bounds how long a definition stays in force on a replica that missed the news of its change. */
const currentForMs = 2000;

/**
 * Reads definitions from `storage`, through a cache. `storage` announces a change before it replies to the
 * request that made it, so the cache is clear by the time that the caller can act on the reply.
 */
@Injectable()
export class DefinitionReader implements OnModuleInit {
  private readonly current = new SharedCache<unknown>(2000, currentForMs);
  private readonly lists = new SharedCache<unknown>(200, currentForMs);
  private readonly versions = new SharedCache<unknown>(500);

  constructor(private readonly services: ServiceClient) {}

  async onModuleInit(): Promise<void> {
    await this.services.bus.subscribe(internalSubjects.changed('definitions', '*'), ({ subject }) => {
      const prefix = `${subject.slice(subject.lastIndexOf('.') + 1)}/`;
      this.current.clear(prefix);
      this.lists.clear(prefix);
    });
  }

  inForce<Kind extends DefinitionKind>(
    tenant: string,
    kind: Kind,
    name: string,
  ): Promise<Versioned<Kind> | undefined> {
    const load = () =>
      this.services.call('definitions.get', { kind, name }, { tenant }).catch(ignoreNotFound);
    return this.current.get(`${tenant}/${kind}/${name}`, load) as Promise<Versioned<Kind> | undefined>;
  }

  /** A version never changes, and stays readable after its definition is deleted. */
  atVersion<Kind extends DefinitionKind>(
    tenant: string,
    kind: Kind,
    name: string,
    version: number,
  ): Promise<Versioned<Kind>> {
    const load = () => this.services.call('definitions.get', { kind, name, version }, { tenant });
    return this.versions.get(`${tenant}/${kind}/${name}/${version}`, load) as Promise<Versioned<Kind>>;
  }

  allInForce<Kind extends DefinitionKind>(tenant: string, kind: Kind): Promise<Versioned<Kind>[]> {
    const load = () =>
      allItems((cursor) => this.services.call('definitions.list', { kind, cursor }, { tenant }));
    return this.lists.get(`${tenant}/${kind}`, load) as Promise<Versioned<Kind>[]>;
  }
}
