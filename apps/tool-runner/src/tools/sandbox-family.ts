import { durationMs } from '@ferrule/contracts';
import type { Toolset } from '@ferrule/sdk';
import type { FamilyPorts } from './families.js';
import { storeBlob } from './store-blob.js';

/** After a session's last process must have ended, its output can be read for this long. */
const keepOutputMs = 600_000;

export async function sandboxFamily({
  settings,
  services,
  log,
  residents,
  onShutdown,
}: FamilyPorts): Promise<Toolset[]> {
  const { sandboxTools } = await import('@ferrule/tools-sandbox');
  const isClosed = (await import('@ferrule/tools-files')).pathRules(settings.configuration.tools.files);
  const configuration = settings.configuration.sandbox;
  const workspaces = [...settings.tenants.keys()].map((tenant) => settings.workspaceOf(tenant));
  const tools = sandboxTools({
    configuration,
    operator: settings,
    privatePaths: [settings.dataDirectory, settings.pathOf('.'), ...workspaces],
    workspaceOf: ({ tenant }) => ({
      folder: settings.workspaceOf(tenant),
      isClosed,
    }),
    store: ({ tenant, signal }, data, details) => storeBlob(services, tenant, data, details, signal),
    warn: (message, reason) => log.warn(message, { reason }),
  });
  onShutdown(tools.close);
  const processes = residents.host(tools.process, {
    state: 'its background processes, with their output',
    idleMs: durationMs(configuration.background.lifetime) + keepOutputMs,
    release: tools.release,
  });
  return [tools.python, tools.shell, processes];
}
