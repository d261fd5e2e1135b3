import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runProcess } from '../managed-process.js';
import { unprivilegedUser } from '../unprivileged-user.js';
import { installFromCondaForge } from './conda.js';
import { firstSuitable, programsNamed } from './find-program.js';
import { serversFolderFor } from './servers-folder-for.js';

const version = '0.11.1';

async function install(parent: string): Promise<string> {
  const folder = join(parent, `bubblewrap-${version}`);
  await installFromCondaForge(folder, `bubblewrap ${version}`, [`bubblewrap=${version}`]);
  return join(folder, 'bin', 'bwrap');
}

/** One that works: some kernels and containers forbid the namespaces that it needs. */
export async function bubblewrapProgram(): Promise<string> {
  if (process.platform !== 'linux') throw new Error('it runs only on Linux');
  if (!existsSync('/usr/bin/python3')) throw new Error('sandboxes need /usr/bin/python3');
  const user = await unprivilegedUser();
  const check = { args: ['--version'], pattern: /(\d+)\.(\d+)/, user };
  const program =
    (await firstSuitable(programsNamed('bwrap'), { ...check, atLeast: [0, 8] })) ??
    (await install(await serversFolderFor(user)));
  await runProcess(program, ['--unshare-all', '--ro-bind', '/', '/', '/bin/true'], { user, cwd: '/' });
  return program;
}
