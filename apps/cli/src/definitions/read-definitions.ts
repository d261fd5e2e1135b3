import { FerruleError, limits } from '@ferrule/contracts';
import {
  checkDefinition,
  filesIn,
  isDefinitionFile,
  parseDefinitionFiles,
  readNamedFile,
  type Settings,
  type SourceDefinition,
} from '@ferrule/service/settings';
import { normalize } from 'node:path';
import { readStandardInput } from '../terminal/standard-input.js';

/**
 * Reads and checks files, folders and `-` (standard input). Throws one error with every problem, by file, line
 * and field. Without `settings`, what depends on the operator's configuration is left to the server.
 */
export async function readDefinitions(
  paths: readonly string[],
  settings?: Settings,
  tenant?: string,
): Promise<SourceDefinition[]> {
  const names = paths.flatMap((path) => (path === '-' ? [path] : filesIn(normalize(path), isDefinitionFile)));
  const files = [...new Set(names)].map((name) =>
    name === '-'
      ? { name: 'standard input', read: readStandardInput }
      : { name, read: () => readNamedFile(name, limits.yamlFileBytes) },
  );
  const { definitions, problems } = await parseDefinitionFiles(files, (definition) =>
    checkDefinition(definition, settings, tenant),
  );
  if (problems.length > 0)
    throw new FerruleError('invalid', problems.map(({ message }) => message).join('\n'));
  if (definitions.length === 0)
    throw new FerruleError('invalid', `There are no definitions in ${paths.join(', ')}.`);
  return definitions;
}
