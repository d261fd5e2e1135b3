import { basename } from 'node:path';
import { durationMs } from '@ferrule/contracts';
import type { Toolset } from '@ferrule/sdk';
import type { FamilyPorts } from './families.js';
import { storeBlob } from './store-blob.js';

export async function browserFamily(ports: FamilyPorts): Promise<Toolset[]> {
  const { settings, egress, services, log, residents, onShutdown } = ports;
  const { browserToolset, Sessions } = await import('@ferrule/tools-browser');
  const { executable: stated, ...configuration } = settings.configuration.browser;
  const executable = stated && stated !== basename(stated) ? settings.pathOf(stated) : stated;
  const sessions = new Sessions({ ...configuration, executable }, egress, (message) => log.warn(message));
  onShutdown(() => sessions.close());
  const toolset = browserToolset(sessions, (image, mediaType, { tenant }) =>
    storeBlob(services, tenant, image, { mediaType, name: 'screenshot.jpg' }),
  );
  return [
    residents.host(toolset, {
      state: 'its browser, with all open pages and cookies',
      idleMs: durationMs(configuration.idle),
      release: (key) => sessions.release(key),
    }),
  ];
}
