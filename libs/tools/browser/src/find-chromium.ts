import { delimiter, resolve } from 'node:path';
import { isProgram } from '@ferrule/contracts';
import { ToolError } from '@ferrule/sdk';

const usualNames = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** `stated` is a full path, or a name on PATH. Throws `ToolError` with the way to get Chromium. */
export function findChromium(stated: string | undefined): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const found = (stated === undefined ? usualNames : [stated])
    .flatMap((name) => [...folders, '/'].map((folder) => resolve(folder, name)))
    .find(isProgram);
  if (found) return found;
  throw new ToolError(
    `There is no browser: ${stated === undefined ? 'Chromium is not on PATH' : '`browser.executable` is not a program'}. ` +
      'An operator can install Chromium (on Debian: apt-get install chromium), or give the path of Chromium or ' +
      'Chrome as `browser.executable` in ferrule.yaml. web_fetch reads pages without a browser.',
  );
}
