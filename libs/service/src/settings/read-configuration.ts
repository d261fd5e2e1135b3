import { Configuration, defaultTenant, FerruleError, validate } from '@ferrule/contracts';
import type { z } from 'zod';
import { readYamlFile } from './yaml-file.js';

function checkTenantNames({ tenants, operators, oidc }: Configuration, context: z.RefinementCtx): void {
  const check = (tenant: string | undefined, ...path: (string | number)[]) => {
    if (tenant !== undefined && tenant !== defaultTenant && !Object.hasOwn(tenants, tenant))
      context.addIssue({ code: 'custom', path, message: 'must be one of `tenants`' });
  };
  operators.forEach((tenant, index) => check(tenant, 'operators', index));
  oidc.forEach((provider, index) => {
    check(provider.tenant, 'oidc', index, 'tenant');
    for (const [value, tenant] of Object.entries(provider.tenants ?? {}))
      check(tenant, 'oidc', index, 'tenants', value);
  });
}

export function readConfiguration(file: string): Configuration {
  const [document, another] = readYamlFile(file);
  if (another)
    throw new FerruleError('invalid', `${another.location}: the configuration must be one YAML document`);
  const schema = Configuration.superRefine(checkTenantNames);
  return document?.check((value) => validate(schema, value, 'configuration')) ?? Configuration.parse({});
}
