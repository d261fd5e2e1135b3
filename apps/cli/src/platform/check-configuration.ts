import { invalid, type Problem } from '@ferrule/contracts';
import {
  ModelCatalogue,
  problemsInConditions,
  problemWith,
  readConfiguration,
  readNamedFile,
  readYamlFile,
} from '@ferrule/service/settings';
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

export function configurationFile({ config }: { config?: string }): string | undefined {
  return config ?? (process.env.FERRULE_CONFIG || (existsSync('ferrule.yaml') ? 'ferrule.yaml' : undefined));
}

async function problemsInAllowList(allow: readonly string[]): Promise<Problem[]> {
  if (allow.length === 0) return [];
  const { AddressRules } = await import('@ferrule/egress');
  const message =
    'must be a host name, an address or a CIDR such as 10.0.0.0/8, with no scheme, port or wildcard';
  return allow
    .flatMap((entry, index) => problemWith(['egress', 'allow', index], () => new AddressRules([entry])))
    .map(({ path }) => ({ path, message }));
}

/**
 * Finds what the services would refuse as they start, while its line is still known. Contacts nothing.
 * `modules` is for a machine that should have the tool modules, which not every service's does.
 */
export async function checkConfiguration(file: string | undefined, { modules = false } = {}): Promise<void> {
  if (file === undefined) return;
  const configuration = readConfiguration(file);
  const env = { ...process.env, FERRULE_MODEL: undefined };
  const problems = [
    ...problemWith(['defaultModel'], () => new ModelCatalogue(configuration, env)),
    ...(await problemsInConditions(configuration.approvals, [])),
    ...(await problemsInAllowList(configuration.egress.allow)),
    ...(modules ? configuration.tools.modules : []).flatMap((module, index) =>
      problemWith(['tools', 'modules', index], () => readNamedFile(resolve(dirname(file), module))),
    ),
  ];
  if (problems.length === 0) return;
  const error = invalid('configuration', problems);
  const [source] = readYamlFile(file);
  throw source ? source.locate(error) : error;
}
