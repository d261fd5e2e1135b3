import { consumeReliably, decodeJson, ServiceClient, type Subscription } from '@ferrule/bus';
import {
  durationMs,
  eachItem,
  type Feedback,
  FerruleError,
  hasCode,
  isFinal,
  learningConsumer,
  LearningSpec,
  type Run,
  type RunEvent,
  streams,
  type ValidRequest,
} from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { DefinitionReader, Settings } from '@ferrule/service';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { lockUser, UserErased } from '../../memories/holders.repository.js';
import { RoutesRepository } from '../routes/routes.repository.js';
import { routeOutcomes } from '../routes/routing.js';
import { ObservationsRepository } from './observations.repository.js';
import { type EndedRun, observe } from './observe.js';

/** Keeps an observation of each ended run of an agent that learns, and of any run that is rated. */
@Injectable()
export class Collector implements OnApplicationBootstrap, OnModuleDestroy {
  private subscriptions: Subscription[] = [];

  constructor(
    private readonly observations: ObservationsRepository,
    private readonly routes: RoutesRepository,
    private readonly definitions: DefinitionReader,
    private readonly services: ServiceClient,
    private readonly settings: Settings,
    private readonly database: Database,
  ) {}

  onApplicationBootstrap(): void {
    this.subscriptions = [...this.settings.tenants.keys()].map((tenant) =>
      consumeReliably(this.services.bus, {
        name: learningConsumer,
        tenant,
        concurrency: 8,
        ackWaitMs: this.settings.leaseMs,
        stream: streams.results(tenant),
        handle: ({ data }) => this.consider(tenant, decodeJson(data) as EndedRun),
      }),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.subscriptions.map((subscription) => subscription.close()));
  }

  async rate(tenant: string, { id, rating, comment }: ValidRequest<'runs.feedback'>): Promise<Feedback> {
    const feedback = { rating, comment, at: new Date().toISOString() };
    if (await this.observations.rate(tenant, id, feedback)) return feedback;
    const run = await this.services.call('runs.get', { id }, { tenant });
    const { status } = run;
    if (!isFinal(status))
      throw new FerruleError('conflict', `The run "${id}" is ${status}. It can be rated once it has ended.`);
    await this.collect(
      tenant,
      { ...run, status },
      (await this.learningOf(tenant, run)) ?? LearningSpec.parse({}),
    );
    if (await this.observations.rate(tenant, id, feedback)) return feedback;
    throw new FerruleError('not_found', `The run "${id}" has just been deleted.`);
  }

  /** Throws `not_found` if there is no such run. */
  async feedbackOn(tenant: string, id: string): Promise<Feedback | null> {
    const observation = await this.observations.find(tenant, id);
    if (!observation) await this.services.call('runs.get', { id }, { tenant });
    return observation?.feedback ?? null;
  }

  private async consider(tenant: string, run: EndedRun): Promise<void> {
    try {
      const learning = await this.learningOf(tenant, run);
      if (learning) await this.collect(tenant, run, learning);
    } catch (error) {
      if (!(error instanceof UserErased || hasCode(error, 'not_found'))) throw error;
    }
  }

  private async learningOf(tenant: string, { agent, agentVersion }: Run): Promise<LearningSpec | undefined> {
    if (agent === undefined || agentVersion === undefined) return undefined;
    return (await this.definitions.atVersion(tenant, 'Agent', agent, agentVersion)).definition.spec.learning;
  }

  /** The averages move in the transaction that stores the observation, so a redelivery moves nothing. */
  private async collect(tenant: string, run: EndedRun, learning: LearningSpec): Promise<void> {
    const observation = await observe(run, this.eventsOf(tenant, run.id), durationMs(learning.slowAfter));
    if (observation.trials.length > 0) observation.unit = learning.unit;
    await this.database.transaction(async (sql) => {
      if (run.userId !== undefined) await lockUser(sql, tenant, run.userId, run.createdAt);
      if ((await this.observations.insert(sql, tenant, observation)) && run.agent !== undefined)
        await this.routes.record(sql, tenant, run.agent, routeOutcomes(observation, learning));
    });
  }

  private eventsOf(tenant: string, id: string): AsyncGenerator<RunEvent> {
    return eachItem((cursor) => this.services.call('runs.events', { id, cursor, limit: 500 }, { tenant }));
  }
}
