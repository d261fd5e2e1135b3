import { type BlobDetails, type NatsAccess, openNatsBus } from '@ferrule/bus';
import {
  backoffMs,
  type BlobReference,
  defaultTenant,
  eachItem,
  isAtRest,
  isFinal,
  isJournalled,
  isRetryable,
  type LiveEvent,
  operations,
  type Page,
  pause,
  type PublicOperationName,
  type ReplyOf,
  type RequestOf,
  retrying,
  type Run,
  TenantName,
  validate,
} from '@ferrule/contracts';
import { randomUUID } from 'node:crypto';
import { httpTransport } from './http-transport.js';
import { natsTransport } from './nats-transport.js';
import type { Transport } from './transport.js';

export interface ConnectOptions {
  /** `http://` or `https://` for the gateway; `nats://` or `tls://` for NATS. */
  url: string;
  /** An API key or an OIDC token. Needed on HTTP, and on NATS for anything beyond the `client` role. */
  apiKey?: string;
  /** On NATS. On HTTP the key decides. */
  tenant?: string;
  nats?: NatsAccess;
  /** How long a request that is safe to repeat is tried during an outage. 30 seconds unless stated. */
  retryForMs?: number;
}

export interface CallOptions {
  /** The W3C trace context of the caller's span, under which a run's trace goes. */
  traceparent?: string;
}

type ListOperation = {
  [Name in PublicOperationName]: ReplyOf<Name> extends Page<unknown> ? Name : never;
}[PublicOperationName];

/** These take an id, or change nothing the second time. */
const repeatable: readonly PublicOperationName[] = [
  'runs.start',
  'tools.call',
  'runs.cancel',
  'consumers.put',
  'definitions.apply',
  'documents.put',
  'ingestions.cancel',
  'knowledge.search',
  'memories.add',
  'memories.search',
];

/** A typed client for every public operation. Failures are thrown as `FerruleError`. */
export class FerruleClient {
  constructor(
    private readonly transport: Transport,
    private readonly retryForMs: number,
  ) {}

  /** A run is always sent with an id, made here if none is given, so that a retry cannot start a second one. */
  async call<Name extends PublicOperationName>(
    name: Name,
    request: RequestOf<Name>,
    options: CallOptions = {},
  ): Promise<ReplyOf<Name>> {
    const given = request as { id?: string };
    const body =
      name === 'runs.start' || name === 'tools.call' ? { ...given, id: given.id ?? randomUUID() } : request;
    const headers: Record<string, string> =
      options.traceparent === undefined ? {} : { traceparent: options.traceparent };
    const safe =
      repeatable.includes(name) ||
      /^(exports|imports)\./.test(name) ||
      operations[name].http.startsWith('GET ');
    return (await retrying(() => this.transport.call(name, body, headers), {
      forMs: safe ? this.retryForMs : 0,
    })) as ReplyOf<Name>;
  }

  /** The items of every page. */
  list<Name extends ListOperation>(
    name: Name,
    request: RequestOf<Name>,
  ): AsyncGenerator<ReplyOf<Name>['items'][number]> {
    return eachItem(
      (cursor) =>
        this.call(name, { ...request, ...(cursor && { cursor }) }) as Promise<
          Page<ReplyOf<Name>['items'][number]>
        >,
    );
  }

  /** Starts a run, and waits until it has ended or waits for a person. */
  async run(request: RequestOf<'runs.start'>, options?: CallOptions): Promise<Run> {
    return this.wait((await this.call('runs.start', request, options)).id);
  }

  /** Waits until a run has ended or waits for a person, however long that takes. */
  async wait(id: string): Promise<Run> {
    for (;;) {
      const run = await this.call('runs.get', { id, wait: '10s' });
      if (isAtRest(run)) return run;
    }
  }

  /** A run's events and text deltas, up to its last event. Reconnects by itself, and repeats or skips no event. */
  async *events(
    id: string,
    { after = 0, signal }: { after?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<LiveEvent> {
    for (let failures = 0; !signal?.aborted;) {
      try {
        for await (const event of this.transport.follow(id, after, signal)) {
          failures = 0;
          if (isJournalled(event)) after = event.seq;
          yield event;
          if (isFinal(event.type)) return;
        }
        if (!signal?.aborted && (await this.endsAtOrBefore(id, after))) return;
      } catch (error) {
        if (!isRetryable(error)) throw error;
      }
      await pause(backoffMs(++failures), signal);
    }
  }

  putBlob(content: Uint8Array, details: BlobDetails = {}): Promise<BlobReference> {
    return this.transport.putBlob(content, details);
  }

  readBlob(id: string): Promise<Uint8Array> {
    return retrying(() => this.transport.readBlob(id), { forMs: this.retryForMs });
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  private async endsAtOrBefore(id: string, after: number): Promise<boolean> {
    if (!isFinal((await this.call('runs.get', { id })).status)) return false;
    return (await this.call('runs.events', { id, after, limit: 1 })).items.length === 0;
  }
}

export async function connect({
  url,
  apiKey,
  tenant = defaultTenant,
  nats,
  retryForMs = 30_000,
}: ConnectOptions): Promise<FerruleClient> {
  if (!/^(nats|tls):\/\//.test(url)) return new FerruleClient(httpTransport(url, apiKey), retryForMs);
  validate(TenantName, tenant, 'tenant');
  const bus = await openNatsBus({ url, access: nats, name: 'ferrule-client', tenant, waitForServer: false });
  await bus.ready();
  return new FerruleClient(natsTransport(bus, tenant, apiKey), retryForMs);
}
