import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unprivilegedUser } from '../unprivileged-user.js';
import { installFromCondaForge } from './conda.js';
import { firstSuitable, programsNamed } from './find-program.js';
import { serversFolderFor } from './servers-folder-for.js';

const version = '18.6';
const pgvectorVersion = '0.8.1';

/** Looks where Debian, Homebrew, conda and a build from source keep extensions. */
function hasPgvector(program: string): boolean {
  const prefix = dirname(dirname(realpathSync(program)));
  const name = basename(prefix.replace(/(?<=postgresql@\d+)\/.*/, ''));
  return [
    join(prefix, 'share'),
    join(prefix, 'share/postgresql'),
    join('/usr/share/postgresql', name),
    join('/opt/homebrew/share', name),
    join('/usr/local/share', name),
  ].some((folder) => existsSync(join(folder, 'extension/vector.control')));
}

/** Where Debian and Homebrew keep the server's programs, which they leave off PATH. Newest first. */
function packagedFolders(): string[] {
  return ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt'].filter(existsSync).flatMap((parent) =>
    readdirSync(parent)
      .filter((name) => /^(\d+|postgresql(@\d+)?)$/.test(name))
      .sort()
      .reverse()
      .map((name) => join(parent, name, 'bin')),
  );
}

export async function postgresProgram(): Promise<string> {
  const user = await unprivilegedUser();
  const whole = programsNamed('postgres', packagedFolders()).filter(
    (program) => existsSync(join(dirname(realpathSync(program)), 'initdb')) && hasPgvector(program),
  );
  const pattern = /\(PostgreSQL\) (\d+)/;
  const present = await firstSuitable(whole, { args: ['--version'], pattern, atLeast: [14, 0], user });
  if (present) return present;
  const parent = await serversFolderFor(user);
  const folder = join(parent, `postgres-${version}-pgvector-${pgvectorVersion}`);
  await installFromCondaForge(folder, `PostgreSQL ${version} with pgvector`, [
    `postgresql=${version}`,
    `pgvector=${pgvectorVersion}`,
  ]);
  return join(folder, 'bin', 'postgres');
}
