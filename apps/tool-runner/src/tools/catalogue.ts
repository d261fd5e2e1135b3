import {
  FerruleError,
  findToolsTool,
  isRetryable,
  readOnTool,
  matchesAny,
  reachesToolset,
  type ReplyOf,
  toolsetOf,
  ToolsetName,
  type ToolSummary,
  toPage,
  type ValidRequest,
} from '@ferrule/contracts';
import type { Tool, Toolset } from '@ferrule/sdk';
import { DefinitionReader, Settings, type Versioned } from '@ferrule/service';
import { Injectable, Optional } from '@nestjs/common';
import { type Bindings, bindingsFor, withBound, withoutBound } from './bound-arguments.js';
import { StandIn } from './stand-in.js';
import { ToolRanking } from './tool-ranking.js';
import { ToolsetLoader } from './toolset-loader.js';

export interface ResolvedTool {
  /** The full name, `{toolset}_{function}`. */
  name: string;
  tool: Tool;
  /** Absent for a built-in tool. */
  source?: Versioned<'Toolset'>;
  bindings: Bindings;
}

/** A run is given these when it needs them, and does not search for them. */
const ownTools: readonly string[] = [findToolsTool, readOnTool];

function summariesOf({ name: toolset, tools }: Toolset, bind?: Bindings): ToolSummary[] {
  return tools.map(({ name, description, input, effect }) => ({
    name: `${toolset}_${name}`,
    description,
    input: withoutBound(input, bindingsFor(input, bind)),
    effect,
  }));
}

/** The tools that exist for a tenant, right now. */
@Injectable()
export class Catalogue {
  constructor(
    private readonly loader: ToolsetLoader,
    private readonly definitions: DefinitionReader,
    private readonly settings: Settings,
    private readonly ranking: ToolRanking,
    @Optional() private readonly standIn?: StandIn,
  ) {}

  /** Throws `not_found`, or `unavailable` while the tool's server is starting. */
  async resolve(tenant: string, name: string): Promise<ResolvedTool> {
    const toolsetName = toolsetOf(name);
    const builtIn = this.loader.isBuiltIn(tenant, toolsetName);
    const mayBeDefined = !builtIn && ToolsetName.safeParse(toolsetName).success;
    const source = mayBeDefined ? await this.definitions.inForce(tenant, 'Toolset', toolsetName) : undefined;
    const toolset = await (source
      ? this.loader.load(tenant, source, 'call')
      : this.loader.loadBuiltIn(tenant, toolsetName, 'call'));
    if (builtIn && !toolset)
      throw new FerruleError('not_found', `The ${toolsetName} tools are not enabled in ferrule.yaml.`);
    if (source && !toolset)
      throw new FerruleError('not_found', `No process is serving the toolset "${toolsetName}".`);
    const functionName = name.slice(toolsetName.length + 1);
    const real = toolset?.tools.find((candidate) => candidate.name === functionName);
    if (!real) throw new FerruleError('not_found', `There is no tool "${name}".`);
    const tool = this.standIn?.replace(name, real) ?? real;
    return { name, tool, source, bindings: bindingsFor(tool.input, source?.definition.spec.bind) };
  }

  /** Gives nothing for a tool that cannot be had. Throws only errors that are worth a retry. */
  async tryResolve(tenant: string, name: string): Promise<ResolvedTool | undefined> {
    try {
      return await this.resolve(tenant, name);
    } catch (error) {
      if (isRetryable(error)) throw error;
      return undefined;
    }
  }

  /** In order of name, so that a prompt stays the same from run to run and providers can cache it. */
  async describe(tenant: string, patterns: readonly string[]): Promise<ToolSummary[]> {
    const defined = await this.definitions.allInForce(tenant, 'Toolset');
    const reached = defined.filter(({ definition }) => reachesToolset(definition.metadata.name, patterns));
    const describeOne = async (source: Versioned<'Toolset'>) => {
      const toolset = await this.loader.load(tenant, source, 'list');
      return toolset ? summariesOf(toolset, source.definition.spec.bind) : [];
    };
    const describeBuiltIn = async (name: string) => {
      const toolset = await this.loader.loadBuiltIn(tenant, name, 'list');
      return toolset ? summariesOf(toolset) : [];
    };
    const builtIn = this.loader.builtInNames(tenant).filter((name) => reachesToolset(name, patterns));
    return (await Promise.all([...builtIn.map(describeBuiltIn), ...reached.map(describeOne)]))
      .flat()
      .filter(({ name }) => matchesAny(name, patterns))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async list(
    tenant: string,
    { query, name = '*', limit, cursor }: ValidRequest<'tools.list'>,
    needsGrant = false,
  ): Promise<ReplyOf<'tools.list'>> {
    let all = await this.describe(tenant, [name]);
    if (needsGrant) {
      const defined = await this.definitions.allInForce(tenant, 'Toolset');
      const sources = new Map(defined.map((source) => [source.definition.metadata.name, source]));
      all = all.filter((tool) => this.isGranted(tool.name, sources.get(toolsetOf(tool.name))));
    }
    const ordered = [...(query?.trim() ? await this.ranking.rank(all, query, 60_000) : all).entries()];
    return toPage(
      ordered.slice(Number(cursor ?? 0)),
      limit,
      ([, tool]) => tool,
      ([index]) => String(index + 1),
    );
  }

  /** Those of a run's tools that bear on the query, best first. */
  async find(tenant: string, patterns: string[], query: string, patienceMs: number): Promise<ToolSummary[]> {
    const allowed = (await this.describe(tenant, patterns)).filter(({ name }) => !ownTools.includes(name));
    return this.ranking.rank(allowed, query, patienceMs);
  }

  /** Refuses a direct call before it becomes a run. The gate checks the call again when it is made. */
  async admit(
    tenant: string,
    { name, arguments: input, needsGrant, metadata = {}, ...run }: ValidRequest<'tools.admit'>,
  ): Promise<void> {
    const { tool, source, bindings } = await this.resolve(tenant, name);
    if (needsGrant && !this.isGranted(name, source)) {
      const remedy =
        'Use an admin key, or list it under `direct` in its Toolset or under `tools.direct` in ferrule.yaml.';
      throw new FerruleError('forbidden', `A client may not call ${name} directly. ${remedy}`);
    }
    tool.check(withBound(input, bindings, { ...run, metadata }));
  }

  private isGranted(name: string, source: Versioned<'Toolset'> | undefined): boolean {
    return matchesAny(name, [
      ...this.settings.configuration.tools.direct,
      ...(source?.definition.spec.direct ?? []),
    ]);
  }
}
