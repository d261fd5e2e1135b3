import { isProgram } from '@ferrule/contracts';
import type { Settings } from '@ferrule/service/settings';
import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { failed, type Finding, passed, skipped } from './finding.js';

/** Finds each server's program. Starts none, since starting one may download or change things. */
export function checkMcpServers(settings: Settings): Finding[] {
  return Object.entries(settings.configuration.mcpServers).map(([name, { command, cwd, env, disabled }]) => {
    if (disabled) return skipped('mcp', `${name} is disabled`);
    const folder = settings.pathOf(cwd);
    if (!existsSync(folder))
      return failed(
        'mcp',
        `${name} has no folder ${folder}`,
        `Create it, or correct mcpServers.${name}.cwd.`,
      );
    const path = typeof env.PATH === 'string' ? env.PATH : (settings.env.PATH ?? '');
    const places = command.includes('/') ? [''] : path.split(delimiter);
    const program = places.map((place) => resolve(folder, place, command)).find(isProgram);
    if (program !== undefined) return passed('mcp', `${name} starts ${program}`);
    const mend = command.includes(' ')
      ? 'Put only the program in `command`, and the rest in `args`.'
      : `Install it, or give its full path in mcpServers.${name}.command.`;
    return failed('mcp', `${name} needs the program "${command}", which was not found`, mend);
  });
}
