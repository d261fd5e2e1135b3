import { FerruleError, isAmongHosts, type OpenApiToolset, type ToolsetSpec } from '@ferrule/contracts';
import type { Versioned } from '@ferrule/service';
import type { CredentialSource } from '@ferrule/tools-http';
import type { McpOptions, McpServerTools, Route } from '@ferrule/tools-mcp';
import type { FamilyPorts } from './families.js';
import { Listing } from './listing.js';
import { launchOf, targetOfServer } from './mcp-launch.js';
import { storeBlob } from './store-blob.js';

type McpLibrary = typeof import('@ferrule/tools-mcp');

const mcpListingMs = 60_000;
const documentAtUrlMs = 10 * 60_000;
const maxDefined = 1000;

/** Each tenant's own view of the toolsets whose tools must be asked for. Nothing starts before it is needed. */
export class DiscoveredToolsets {
  private readonly operators = new Map<string, Listing>();
  private readonly defined = new Map<string, { version: number; listing: Listing }>();
  /** Those with a connection open, which includes a replaced version's until its calls have ended. */
  private readonly connected = new Set<McpServerTools>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly ports: FamilyPorts,
    private readonly credentialFor: CredentialSource,
  ) {
    ports.onShutdown(() => {
      this.stopping.abort();
      return Promise.all([...this.connected].map((server) => server.close()));
    });
  }

  /** Gives nothing for a server that is disabled, or is not for this tenant. */
  ofOperator(tenant: string, name: string): Listing | undefined {
    const { settings, log } = this.ports;
    const server = settings.configuration.mcpServers[name];
    if (!server || server.disabled || server.tenants?.includes(tenant) === false) return undefined;
    const onExit = (reason: string, stderr: string) =>
      log.warn('An MCP server ended', { tenant, toolset: name, reason, stderr });
    const listing =
      this.operators.get(`${tenant}/${name}`) ??
      this.mcpListing(tenant, name, server, ({ stdioRoute }) =>
        stdioRoute(targetOfServer(server), () => launchOf(server, settings), onExit),
      );
    this.operators.set(`${tenant}/${name}`, listing);
    return listing;
  }

  /** Gives nothing for another kind of toolset. */
  ofTenant(tenant: string, { version, definition }: Versioned<'Toolset'>): Listing | undefined {
    const { metadata, spec } = definition;
    const key = `${tenant}/${metadata.name}`;
    const kept = this.defined.get(key);
    this.defined.delete(key);
    const listing = kept?.version === version ? kept.listing : this.listingOf(tenant, metadata.name, spec);
    if (listing) this.defined.set(key, { version, listing });
    const [leastUsed = key] = this.defined.keys();
    if (this.defined.size > maxDefined) this.defined.delete(leastUsed);
    return listing;
  }

  private listingOf(tenant: string, name: string, { mcp, openapi }: ToolsetSpec): Listing | undefined {
    if (!mcp) return openapi && this.openApiListing(tenant, name, openapi);
    const { egress, settings } = this.ports;
    const trustHints = isAmongHosts(mcp.url, settings.configuration.tools.trustHintsFrom ?? []);
    return this.mcpListing(tenant, name, { ...mcp, trustHints }, ({ httpRoute }) =>
      httpRoute(tenant, mcp, egress, this.credentialFor),
    );
  }

  private openApiListing(tenant: string, name: string, spec: OpenApiToolset): Listing {
    const { egress, services } = this.ports;
    const load = async () =>
      (await import('@ferrule/tools-openapi')).openApiToolset(name, spec, {
        tenant,
        egress,
        credentialFor: this.credentialFor,
        readBlob: (id) => services.readBlob(id, { tenant }),
        warn: this.warner(tenant, name),
      });
    return new Listing(name, load, spec.url ? documentAtUrlMs : Infinity, this.failureReporter(tenant, name));
  }

  private mcpListing(
    tenant: string,
    name: string,
    options: McpOptions,
    routeOf: (library: McpLibrary) => Route,
  ): Listing {
    let server: McpServerTools | undefined;
    const load = async () => {
      const library = await import('@ferrule/tools-mcp');
      const own: McpServerTools = (server ??= library.mcpServerTools(name, options, routeOf(library), {
        store: (content, mediaType, signal) =>
          storeBlob(this.ports.services, tenant, content, { mediaType }, signal),
        warn: this.warner(tenant, name),
        onToolsChanged: () => listing.outdate(),
        onOpen: () => {
          if (this.stopping.signal.aborted) throw new FerruleError('unavailable', 'The runner is stopping.');
          this.connected.add(own);
        },
        onAllClosed: () => void this.connected.delete(own),
      }));
      return own.list();
    };
    const listing: Listing = new Listing(name, load, mcpListingMs, this.failureReporter(tenant, name));
    return listing;
  }

  private warner(tenant: string, toolset: string): (reason: string) => void {
    return (reason) => this.ports.log.warn('A toolset is incomplete', { tenant, toolset, reason });
  }

  private failureReporter(tenant: string, toolset: string): (reason: string) => void {
    return (reason) => this.ports.log.warn('A toolset did not list its tools', { tenant, toolset, reason });
  }
}
