import type { AgentSpec } from '@ferrule/contracts';
import { writeYaml } from '@ferrule/contracts/write-yaml';
import { createTwoFilesPatch } from 'diff';
import type { Change } from './change.js';

/** A unified diff of the one field that a change touches. */
export function diffOf(label: string, change: Change, before: AgentSpec, after: AgentSpec): string {
  const yamlOf = ({ instructions, learning }: AgentSpec) =>
    writeYaml({ spec: 'hint' in change ? { learning: { hints: learning?.hints ?? [] } } : { instructions } });
  const patch = createTwoFilesPatch(`a/${label}`, `b/${label}`, yamlOf(before), yamlOf(after));
  return patch.slice(patch.indexOf('--- '));
}
