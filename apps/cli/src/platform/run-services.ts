import { FerruleError, type ServiceName, serviceNames } from '@ferrule/contracts';
import { type ServiceDefinition, ServiceHost, Settings } from '@ferrule/service';
import { onStopSignal } from '../terminal/stop-signal.js';

export const services: Record<ServiceName, () => Promise<{ service: ServiceDefinition }>> = {
  storage: () => import('@ferrule/storage'),
  hitl: () => import('@ferrule/hitl'),
  triggers: () => import('@ferrule/triggers'),
  'rag-indexer': () => import('@ferrule/rag-indexer'),
  memory: () => import('@ferrule/memory'),
  'tool-runner': () => import('@ferrule/tool-runner'),
  'agent-orchestrator': () => import('@ferrule/agent-orchestrator'),
  gateway: () => import('@ferrule/gateway'),
};

export const alternative = 'To run everything in one process with nothing else, use: ferrule dev';

export function servicesNamed(wanted: readonly string[]): ServiceName[] {
  const unknown = wanted.find((name) => !serviceNames.includes(name as ServiceName));
  if (unknown !== undefined)
    throw new FerruleError(
      'invalid',
      `There is no service "${unknown}". The services are: ${serviceNames.join(', ')}.`,
    );
  return serviceNames.filter((name) => wanted.includes(name));
}

export function requireDatabaseUrl(url: string | undefined): string {
  if (url) return url;
  throw new FerruleError(
    'invalid',
    `Set DATABASE_URL, such as postgres://user:password@localhost/ferrule. ${alternative}`,
  );
}

export interface PlatformFlags {
  port?: string;
  host?: string;
  dataDir?: string;
  config?: string;
}

export function settingsFrom(
  { port, host, dataDir, config }: PlatformFlags,
  more: Record<string, string> = {},
): Settings {
  const flags = { FERRULE_PORT: port, FERRULE_HOST: host, FERRULE_DATA_DIR: dataDir, FERRULE_CONFIG: config };
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  return new Settings({ ...process.env, ...Object.fromEntries(given), ...more });
}

/** Runs the services until a signal comes, and then drains them. */
export async function runServices(
  names: readonly ServiceName[],
  settings: Settings,
  options: { listenLast?: boolean; onReady?: (url: string) => void } = {},
): Promise<void> {
  const stopping = new Promise<void>((resolve) => onStopSignal(resolve));
  const host = await ServiceHost.create(names.length === 1 ? `ferrule-${names.join()}` : 'ferrule', settings);
  // A stray rejection is a bug, but never a reason to drop every run that this process holds.
  process.on('unhandledRejection', (error) => host.log.error('A promise was rejected unobserved', { error }));
  try {
    const definitions = await Promise.all(names.map(async (name) => (await services[name]()).service));
    const started = await Promise.race([host.start(definitions, options).then(() => true), stopping]);
    if (started) {
      host.log.info('Ready', { services: names, url: host.url });
      options.onReady?.(host.url ?? '');
      await stopping;
      host.log.info('Draining');
    }
  } finally {
    await host.stop();
  }
}
