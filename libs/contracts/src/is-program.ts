import { accessSync, constants, statSync } from 'node:fs';

/** Whether it is a file that this process may run. Never throws. */
export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
