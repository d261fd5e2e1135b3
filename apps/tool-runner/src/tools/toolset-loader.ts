import { ServiceClient } from '@ferrule/bus';
import { messageOf, type ToolDeclaration } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Egress } from '@ferrule/egress';
import type { Toolset } from '@ferrule/sdk';
import { DefinitionReader, Log, Settings, SharedCache, type Versioned } from '@ferrule/service';
import type { CredentialSource } from '@ferrule/tools-http';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { TenantConnectors } from '../connectors/tenant-connectors.js';
import { Credentials } from '../credentials/credentials.js';
import { Residents } from '../residents/residents.js';
import { configuredFamilies } from './configured-families.js';
import { DiscoveredToolsets } from './discovered-toolsets.js';
import { families, type Family, type FamilyPorts } from './families.js';
import type { Purpose } from './listing.js';
import { importToolsets } from './module-toolsets.js';

const maxToolsets = 1000;

/** Makes runnable toolsets: the built-in ones, the operator's modules and MCP servers, and those that tenants define. */
@Injectable()
export class ToolsetLoader implements OnModuleInit, OnApplicationShutdown {
  /** What every tenant has, by the names of its toolsets: Ferrule's own and the operator's. */
  private readonly builtIn = new Map(
    families.flatMap((family) => family.names.map((name) => [name, family])),
  );
  private readonly loadedFamilies = new Map<Family, Promise<Toolset[]>>();
  private readonly ports: FamilyPorts;
  private readonly atShutdown: (() => Promise<unknown>)[] = [];
  private readonly reportedHidden = new Set<string>();
  private readonly egress: Egress;
  private readonly credentialFor: CredentialSource;
  private readonly discovered: DiscoveredToolsets;
  private readonly connectors: TenantConnectors;
  private readonly mcpServers: string[];
  private readonly loaded = new SharedCache<Toolset>(maxToolsets);
  /** Served toolsets whose definition leaves it to their process to tell its tools. */
  private readonly described = new SharedCache<Toolset>(maxToolsets, 2000);
  /** Keeps a served toolset known while its process restarts. */
  private readonly lastDescribed = new Map<string, { listing: string; toolset: Toolset }>();

  constructor(
    private readonly services: ServiceClient,
    private readonly log: Log,
    private readonly settings: Settings,
    credentials: Credentials,
    definitions: DefinitionReader,
    residents: Residents,
    database: Database,
  ) {
    this.egress = new Egress(settings.egress);
    this.credentialFor = credentials.through(this.egress);
    const onShutdown = (work: () => Promise<unknown>) => void this.atShutdown.push(work);
    this.ports = {
      services,
      definitions,
      settings,
      database,
      log,
      residents,
      egress: this.egress,
      onShutdown,
    };
    this.discovered = new DiscoveredToolsets(this.ports, this.credentialFor);
    this.connectors = new TenantConnectors(this.ports);
    this.mcpServers = Object.keys(settings.configuration.mcpServers);
  }

  async onModuleInit(): Promise<void> {
    for (const family of configuredFamilies(this.ports))
      for (const name of family.names) this.builtIn.set(name, family);
    const taken = [...this.mcpServers, ...Object.keys(this.settings.configuration.databases)];
    for (const toolset of await importToolsets(this.settings.toolModules, taken))
      this.builtIn.set(toolset.name, { names: [toolset.name], load: () => [toolset] });
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled(this.atShutdown.map((work) => work()));
    await this.egress.close();
  }

  /** No Toolset of the tenant may have one of these names. */
  builtInNames(tenant: string): string[] {
    return [
      ...new Set([...this.builtIn.keys(), ...this.mcpServers, ...this.connectors.toolsetNamesOf(tenant)]),
    ];
  }

  isBuiltIn(tenant: string, name: string): boolean {
    return (
      this.builtIn.has(name) ||
      this.mcpServers.includes(name) ||
      this.connectors.toolsetNamesOf(tenant).includes(name)
    );
  }

  /** Gives nothing for one that the operator has not enabled. */
  async loadBuiltIn(tenant: string, name: string, purpose: Purpose): Promise<Toolset | undefined> {
    if (this.mcpServers.includes(name)) return this.discovered.ofOperator(tenant, name)?.toolsetFor(purpose);
    return this.connectors.extend(tenant, name, await this.loadOfFamily(tenant, name));
  }

  private async loadOfFamily(tenant: string, name: string): Promise<Toolset | undefined> {
    const family = this.builtIn.get(name);
    if (!family || family.tenants?.includes(tenant) === false) return undefined;
    const loading = this.loadedFamilies.get(family) ?? Promise.resolve(family.load(this.ports));
    this.loadedFamilies.set(family, loading);
    return (await loading).find((toolset) => toolset.name === name);
  }

  /** Gives nothing for a served toolset whose process has never told its tools, or one whose name the operator took. */
  async load(tenant: string, source: Versioned<'Toolset'>, purpose: Purpose): Promise<Toolset | undefined> {
    const { version, definition } = source;
    const { name } = definition.metadata;
    if (this.isBuiltIn(tenant, name)) {
      this.reportHidden(tenant, name);
      return undefined;
    }
    const listing = this.discovered.ofTenant(tenant, source);
    if (listing) return listing.toolsetFor(purpose);
    const { http, nats } = definition.spec;
    const key = `${tenant}/${name}/${version}`;
    if (http)
      return this.loaded.get(key, async () =>
        (await import('@ferrule/tools-http')).httpToolset(name, http, this.egress, this.credentialFor),
      );
    const declared = nats?.tools;
    if (declared) return this.loaded.get(key, () => this.served(tenant, name, declared));
    return this.described
      .get(key, () => this.askForTools(tenant, name))
      .catch((error: unknown) => {
        this.log.warn('A served toolset did not list its tools', {
          tenant,
          toolset: name,
          reason: messageOf(error),
        });
        return this.lastDescribed.get(`${tenant}/${name}`)?.toolset;
      });
  }

  /** Only a Toolset that is older than the module or server can have its name, since applying one is refused. */
  private reportHidden(tenant: string, toolset: string): void {
    if (this.reportedHidden.has(`${tenant}/${toolset}`)) return;
    this.reportedHidden.add(`${tenant}/${toolset}`);
    this.log.warn("A tenant's Toolset is not used, because ferrule.yaml has its name", { tenant, toolset });
  }

  private async askForTools(tenant: string, name: string): Promise<Toolset> {
    const { describeServedToolset } = await import('./served-toolset.js');
    const declarations = await describeServedToolset(this.services.bus, tenant, name);
    const listing = JSON.stringify(declarations);
    const last = this.lastDescribed.get(`${tenant}/${name}`);
    const toolset = last?.listing === listing ? last.toolset : await this.served(tenant, name, declarations);
    this.lastDescribed.set(`${tenant}/${name}`, { listing, toolset });
    return toolset;
  }

  private async served(tenant: string, name: string, declarations: ToolDeclaration[]): Promise<Toolset> {
    const { servedToolset } = await import('./served-toolset.js');
    return servedToolset(this.services.bus, name, declarations, (reason) =>
      this.log.warn('Dropped a tool', { tenant, reason }),
    );
  }
}
