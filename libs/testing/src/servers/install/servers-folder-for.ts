import { lstat, mkdir } from 'node:fs/promises';
import { userMay } from '../unprivileged-user.js';
import { serversFolder } from './install-once.js';

/** For root, when the checkout is closed to the user that the server runs as. */
async function folderOpenToAll(): Promise<string> {
  const folder = '/var/tmp/ferrule-servers';
  await mkdir(folder, { recursive: true, mode: 0o755 });
  const found = await lstat(folder);
  if (!found.isDirectory() || found.uid !== 0) throw new Error(`${folder} is not a directory of root's`);
  return folder;
}

/** Where to install a program that this user must be able to run. */
export async function serversFolderFor(user: Parameters<typeof userMay>[0]): Promise<string> {
  await mkdir(serversFolder(), { recursive: true });
  return (await userMay(user, '-x', serversFolder())) ? serversFolder() : folderOpenToAll();
}
