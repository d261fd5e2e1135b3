import { type Configuration, defaultTenant, type OidcProvider } from '@ferrule/contracts';

function hadBy<Entry extends { tenants?: string[] }>(tenant: string, entries: Record<string, Entry>) {
  const own = Object.entries(entries).filter(([, { tenants }]) => tenants?.includes(tenant) ?? true);
  return Object.fromEntries(
    own.map(([name, entry]) => [name, { ...entry, tenants: entry.tenants && [tenant] }]),
  );
}

function providersOf(tenant: string, providers: readonly OidcProvider[]): OidcProvider[] {
  return providers.flatMap((provider) => {
    if (!provider.tenants) return provider.tenant === tenant ? provider : [];
    const own = Object.entries(provider.tenants).filter(([, mapped]) => mapped === tenant);
    return own.length > 0 ? { ...provider, tenants: Object.fromEntries(own) } : [];
  });
}

/** The configuration without other tenants' names, or what only they have. */
export function seenBy(tenant: string, configuration: Configuration): object {
  return {
    ...configuration,
    tenants: { [tenant]: configuration.tenants[tenant] },
    operators: configuration.operators.filter((name) => name === tenant),
    oidc: providersOf(tenant, configuration.oidc),
    connectors: tenant === defaultTenant ? configuration.connectors : {},
    databases: hadBy(tenant, configuration.databases),
    mcpServers: hadBy(tenant, configuration.mcpServers),
    tools: { ...configuration.tools, systemTenants: [tenant] },
  };
}
