import { basename } from 'node:path';
import { durationMs } from '@ferrule/contracts';
import type { Toolset } from '@ferrule/sdk';
import type { FamilyPorts } from './families.js';

export async function browserFamily(ports: FamilyPorts): Promise<Toolset[]> {
  const { settings, egress, services, log, residents, onShutdown } = ports;
  const { browserToolset, Sessions } = await import('@ferrule/tools-browser');
  const { executable: stated, ...configuration } = settings.configuration.browser;
  const executable = stated && stated !== basename(stated) ? settings.pathOf(stated) : stated;
  const sessions = new Sessions({ ...configuration, executable }, egress, (message) => log.warn(message));
  onShutdown(() => sessions.close());
  const toolset = browserToolset(sessions, (image, mediaType, { tenant }) =>
    services.putBlob(image, { mediaType, name: 'screenshot.jpg' }, { tenant }),
  );
  return [
    residents.host(toolset, {
      state: 'its browser, with all open pages and cookies',
      idleMs: durationMs(configuration.idle),
      release: (key) => sessions.release(key),
    }),
  ];
}
