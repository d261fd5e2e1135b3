import { join } from 'node:path';
import { installFromCondaForge } from './conda.js';
import { firstSuitable, programsNamed, type VersionCheck } from './find-program.js';
import { serversFolder } from './install-once.js';

interface Pinned {
  title: string;
  condaPackage: string;
  version: string;
}

/** The program on PATH if it is new enough, and otherwise the pinned one from conda-forge. */
function presentOrPinned(name: string, check: VersionCheck, { title, condaPackage, version }: Pinned) {
  return async (): Promise<string> => {
    const present = await firstSuitable(programsNamed(name), check);
    if (present) return present;
    const folder = join(serversFolder(), `${title.toLowerCase()}-${version}`);
    await installFromCondaForge(folder, `${title} ${version}`, [`${condaPackage}=${version}`]);
    return join(folder, 'bin', name);
  };
}

export const mongodbProgram = presentOrPinned(
  'mongod',
  { args: ['--version'], pattern: /version v(\d+)\.(\d+)/, atLeast: [6, 0] },
  { title: 'MongoDB', condaPackage: 'mongodb', version: '8.3.7' },
);

export const redisProgram = presentOrPinned(
  'redis-server',
  { args: ['--version'], pattern: /v=(\d+)\.(\d+)/, atLeast: [6, 2] },
  { title: 'Redis', condaPackage: 'redis-server', version: '8.8.0' },
);

export const seaweedProgram = presentOrPinned(
  'weed',
  { args: ['version'], pattern: / (\d+)\.(\d+) /, atLeast: [4, 18] },
  { title: 'SeaweedFS', condaPackage: 'seaweedfs', version: '4.18' },
);
