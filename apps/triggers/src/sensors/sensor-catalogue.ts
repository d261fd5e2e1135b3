import { ServiceClient } from '@ferrule/bus';
import { eachItem, internalSubjects, isRetryable } from '@ferrule/contracts';
import { Log, RepeatingJob, Settings, SharedCache } from '@ferrule/service';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { SensorsRepository } from './sensors.repository.js';

/** Bounds how long a change goes unseen when its announcement was lost. */
const currentForMs = 15_000;

/** Keeps a row for each Sensor definition, so that sensors go on while `storage` is down. */
@Injectable()
export class SensorCatalogue implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly copied = new SharedCache<undefined>(Infinity, currentForMs);
  private readonly job: RepeatingJob;

  constructor(
    private readonly services: ServiceClient,
    private readonly sensors: SensorsRepository,
    settings: Settings,
    log: Log,
  ) {
    this.job = new RepeatingJob('Reading the sensors', 2000, log, () =>
      Promise.all([...settings.tenants.keys()].map((tenant) => this.catchUp(tenant))),
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.services.bus.subscribe(internalSubjects.changed('definitions', '*'), ({ subject }) => {
      this.copied.clear(`${subject.slice(subject.lastIndexOf('.') + 1)}/`);
      this.job.trigger();
    });
    this.job.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.job.stop();
  }

  /** Afterwards the rows have every change that was announced, unless `storage` is down. */
  async catchUp(tenant: string): Promise<void> {
    try {
      await this.copied.get(`${tenant}/`, () => this.copy(tenant));
    } catch (error) {
      if (!isRetryable(error)) throw error;
    }
  }

  /** Reads the rows first and the definitions past any cache, so that it never removes what another replica just added. */
  private async copy(tenant: string): Promise<undefined> {
    const unlisted = new Map((await this.sensors.versions(tenant)).map((row) => [row.name, row]));
    const listed = eachItem((cursor) =>
      this.services.call('definitions.list', { kind: 'Sensor', cursor }, { tenant }),
    );
    for await (const { version, definition } of listed) {
      const { name } = definition.metadata;
      if (definition.kind === 'Sensor' && unlisted.get(name)?.version !== version)
        await this.sensors.put({ tenant, name, version }, definition.spec);
      unlisted.delete(name);
    }
    for (const row of unlisted.values()) await this.sensors.remove(row);
  }
}
