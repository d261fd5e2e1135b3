import { isProgram } from '@ferrule/contracts';
import { realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runProcess, type ProcessOptions } from '../managed-process.js';

/** Every program of that name on PATH and then in `alsoIn`. */
export function programsNamed(name: string, alsoIn: readonly string[] = []): string[] {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...alsoIn];
  return folders.map((folder) => join(folder, name)).filter(isProgram);
}

export interface VersionCheck extends Pick<ProcessOptions, 'user'> {
  args: string[];
  /** Captures the major version and, where there is one, the minor. */
  pattern: RegExp;
  atLeast: [major: number, minor: number];
}

/** The real path of the first program that runs and is new enough. */
export async function firstSuitable(programs: string[], check: VersionCheck): Promise<string | undefined> {
  const [major, minor] = check.atLeast;
  for (const program of programs) {
    const output = await runProcess(program, check.args, { user: check.user, cwd: '/' }).catch(() => '');
    const found = check.pattern.exec(output);
    if (!found) continue;
    const difference = Number(found[1]) - major || Number(found[2] ?? 0) - minor;
    if (difference >= 0) return realpathSync(program);
  }
  return undefined;
}
