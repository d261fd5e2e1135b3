import { z } from 'zod';
import { AgentSpec } from './agents.js';
import { ChannelSpec, notifyTool } from './channels.js';
import { HttpAuth } from './credentials.js';
import { searchTool } from './citations.js';
import { CorpusSpec } from './corpora.js';
import { McpToolset, OpenApiToolset } from './discovered-tools.js';
import { HttpHeaders, HttpUrl } from './http-fields.js';
import { isJsonObject } from './json.js';
import { limits } from './limits.js';
import { DefinitionName, ToolPattern, ToolsetName } from './names.js';
import { PolicyRules } from './policy.js';
import { ScheduleSpec } from './schedules.js';
import { SensorSpec } from './sensors.js';
import { spawnTool } from './teams.js';
import { refuseDuplicateNames, ToolDeclaration, ToolDeclarations } from './tools.js';
import { askTool, reviewTool, WorkflowSpec } from './workflows.js';

export const HttpTool = ToolDeclaration.omit({ reconciles: true }).extend({
  url: HttpUrl.describe('`{name}` in the path stands for the argument of that name.'),
  method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']).default('POST'),
  headers: HttpHeaders.default({}),
});
export type HttpTool = z.infer<typeof HttpTool>;

export const HttpToolset = z.strictObject({
  auth: HttpAuth.optional().describe('The credential that every call carries.'),
  headers: HttpHeaders.default({}),
  tools: z.array(HttpTool).min(1).max(limits.toolsetTools).superRefine(refuseDuplicateNames),
});
export type HttpToolset = z.infer<typeof HttpToolset>;

export const ToolsetSpec = z
  .strictObject({
    description: z.string().max(4096).optional(),
    http: HttpToolset.optional(),
    mcp: McpToolset.optional(),
    openapi: OpenApiToolset.optional(),
    nats: z
      .strictObject({
        tools: ToolDeclarations.optional().describe(
          'When absent, the serving process is asked for its tools.',
        ),
      })
      .optional(),
    approvals: PolicyRules.describe("Rules for this toolset's tools, which hold for every caller."),
    bind: z
      .record(
        z.string().min(1).max(128),
        z.string().regex(/^(userId|sessionId|metadata\..+)$/, 'must be userId, sessionId or metadata.NAME'),
      )
      .default({})
      .describe('Arguments that come from the run. The model neither sees nor chooses them.'),
    direct: z.array(ToolPattern).default([]).describe('Tools that a `client` may call without an agent.'),
  })
  .refine(
    ({ http, mcp, openapi, nats }) => [http, mcp, openapi, nats].filter(Boolean).length === 1,
    'needs exactly one of `http`, `mcp`, `openapi` and `nats`',
  );
export type ToolsetSpec = z.infer<typeof ToolsetSpec>;

/** Toolsets that come with Ferrule. A definition cannot take their names. */
export const builtInToolsets: readonly string[] = [
  'agent',
  'browser',
  'clock',
  'config',
  'cron',
  'files',
  'http',
  'human',
  'knowledge',
  'memory',
  'notify',
  'output',
  'process',
  'python',
  'session',
  'shell',
  'skill',
  'system',
  'task',
  'tools',
  'trace',
  'user',
  'vault',
  'web',
];

const apiVersion = z.literal('ferrule/v1');
const labels = z.record(z.string().max(253), z.string().max(253)).optional();

function definitionOf<Kind extends string, Spec extends z.ZodType>(
  kind: Kind,
  spec: Spec,
  name = DefinitionName,
) {
  return z.strictObject({
    apiVersion,
    kind: z.literal(kind),
    metadata: z.strictObject({ name, labels }),
    spec,
  });
}

export const Agent = definitionOf('Agent', AgentSpec);
export type Agent = z.infer<typeof Agent>;

export const Toolset = definitionOf(
  'Toolset',
  ToolsetSpec,
  ToolsetName.refine((name) => !builtInToolsets.includes(name), 'is the name of a built-in toolset'),
);
export type Toolset = z.infer<typeof Toolset>;

export const Workflow = definitionOf('Workflow', WorkflowSpec);
export type Workflow = z.infer<typeof Workflow>;

export const Corpus = definitionOf('Corpus', CorpusSpec);
export type Corpus = z.infer<typeof Corpus>;

export const Schedule = definitionOf('Schedule', ScheduleSpec);
export type Schedule = z.infer<typeof Schedule>;

export const Sensor = definitionOf('Sensor', SensorSpec);
export type Sensor = z.infer<typeof Sensor>;

export const Channel = definitionOf('Channel', ChannelSpec);
export type Channel = z.infer<typeof Channel>;

export const Definition = z.discriminatedUnion(
  'kind',
  [Agent, Channel, Corpus, Schedule, Sensor, Toolset, Workflow],
  {
    error: ({ input }) =>
      isJsonObject(input)
        ? 'must be Agent, Channel, Corpus, Schedule, Sensor, Toolset or Workflow'
        : 'must be an object with `apiVersion`, `kind`, `metadata` and `spec`',
  },
);
export type Definition = z.infer<typeof Definition>;
export type DefinitionKind = Definition['kind'];
export type DefinitionOf<Kind extends DefinitionKind> = Extract<Definition, { kind: Kind }>;

export const definitionKinds = [
  'Agent',
  'Channel',
  'Corpus',
  'Schedule',
  'Sensor',
  'Toolset',
  'Workflow',
] as const satisfies DefinitionKind[];
export const DefinitionKind = z.enum(definitionKinds);

export const StoredDefinition = z.object({
  version: z.int(),
  appliedAt: z.iso.datetime(),
  source: z.string().optional().describe("The file in the tenant's folder that keeps it in force."),
  definition: Definition,
});
export type StoredDefinition = z.infer<typeof StoredDefinition>;

export const AppliedDefinition = z.object({
  kind: DefinitionKind,
  name: z.string(),
  version: z.int(),
  changed: z.boolean().describe('False when this definition was already in force.'),
});

type Runner = Pick<Agent, 'kind' | 'spec'> | Pick<Workflow, 'kind' | 'spec'>;

/** The agents that a definition's runs may start. */
export function membersOf({ kind, spec }: Runner): string[] {
  return kind === 'Agent' ? spec.agents : [...new Set(spec.steps.flatMap(({ agent }) => agent ?? []))];
}

/** The channels on which a definition's runs may send. */
export function channelsOf({ kind, spec }: Runner): string[] {
  if (kind === 'Agent') return spec.channels;
  const named = spec.steps.flatMap(({ tool, arguments: input }) =>
    tool === notifyTool ? (DefinitionName.safeParse(input?.channel).data ?? []) : [],
  );
  return [...new Set([...(spec.channels ?? []), ...named])];
}

/** The patterns of the tools that a definition's runs may call. */
export function toolsOf(definition: Runner): string[] {
  const { kind, spec } = definition;
  const own =
    kind === 'Agent'
      ? [
          ...spec.tools,
          ...(spec.knowledge.length > 0 ? [searchTool] : []),
          ...(spec.channels.length > 0 ? [notifyTool] : []),
        ]
      : [...spec.steps.flatMap(({ tool }) => tool ?? []), askTool, reviewTool];
  return [...new Set([...own, ...(membersOf(definition).length > 0 ? [spawnTool] : [])])];
}

export const DefinitionSync = z.object({
  status: z.enum(['off', 'syncing', 'synced', 'failing']),
  definitions: z.int(),
  changedAt: z.iso.datetime().optional().describe('When the folder was first seen as it is now.'),
  problems: z.array(z.string()).describe('The first 100, by file and line.'),
});
export type DefinitionSync = z.infer<typeof DefinitionSync>;
