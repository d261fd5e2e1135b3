import { BrowserConfiguration } from './browser.js';
import { Connectors } from './connectors/index.js';
import { ContextWindow } from './context.js';
import { Language } from './corpora.js';
import { z } from 'zod';
import { CredentialHosts } from './credentials.js';
import { durationBetween } from './duration.js';
import { embeddingFields, RerankerConfiguration } from './embeddings.js';
import { TenantLimits } from './fair-use.js';
import { AnyHttpUrl } from './http-fields.js';
import { JsonObject } from './json.js';
import { DatabaseConfiguration, FileRules } from './local-tools.js';
import { checkToolsetNames, McpServers } from './mcp-servers.js';
import { defaultTenant, DefinitionName, TenantName, ToolPattern } from './names.js';
import { OidcProvider } from './oidc.js';
import { AutoApproval, PolicyRules } from './policy.js';
import { RetentionConfiguration } from './retention.js';
import { SandboxConfiguration } from './sandbox.js';
import { SecretSource } from './secret-source.js';
import { SynadiaConfiguration } from './synadia.js';

export const defaultPort = 7700;
export const defaultDataDirectory = '.ferrule';

export const ModelConfiguration = z.strictObject({
  provider: z.enum(['openai', 'azure', 'anthropic', 'google', 'zhipu', 'scripted']),
  model: z.string().min(1).describe("The provider's name for the model, or Azure's deployment."),
  baseUrl: AnyHttpUrl.optional(),
  apiKey: SecretSource.optional(),
  apiVersion: z.string().min(1).optional().describe("For Azure's dated API."),
  headers: z.record(z.string(), z.string()).optional(),
  options: JsonObject.optional().describe('Passed to the provider, such as settings for reasoning.'),
  contextWindow: ContextWindow.optional().describe('In tokens. 128,000 is assumed unless stated.'),
  vision: z
    .boolean()
    .optional()
    .describe('Whether it takes images. Assumed, unless there is a `visionModel`.'),
  toolImages: z.boolean().default(false).describe('Show it the images that tools return.'),
  toolProtocol: z
    .enum(['native', 'text'])
    .default('native')
    .describe('`text` is for models without tool calls.'),
  structuredOutput: z
    .boolean()
    .default(false)
    .describe("Send an agent's output schema as `response_format`."),
  timeout: durationBetween(1, 3_600_000)
    .default('2m')
    .describe('The longest silence before or within a reply.'),
  retries: z.int().min(0).max(20).default(2).describe('Further attempts before a fallback gets its turn.'),
  fallbacks: z.array(z.string()).max(8).default([]).describe('Other models, in the order to try them.'),
  waitFor: durationBetween(1).default('6h').describe('After an outage this long, a run waits to be resumed.'),
  limits: z
    .strictObject({
      concurrency: z.int().min(1).optional(),
      requestsPerMinute: z.number().positive().optional(),
    })
    .default({})
    .describe('Shared by all replicas and tenants.'),
});
export type ModelConfiguration = z.infer<typeof ModelConfiguration>;

function checkModels(models: Record<string, ModelConfiguration>, context: z.RefinementCtx): void {
  const refuse = (path: (string | number)[], message: string) =>
    context.addIssue({ code: 'custom', path, message });
  for (const [name, { provider, baseUrl, fallbacks }] of Object.entries(models)) {
    if ((name === 'scripted') !== (provider === 'scripted'))
      refuse([name], 'the scripted model is always named `scripted`');
    if (provider === 'azure' && baseUrl === undefined)
      refuse([name, 'baseUrl'], "is required: the resource's endpoint");
    fallbacks.forEach((fallback, index) => {
      if (fallback === name || !Object.hasOwn(models, fallback))
        refuse([name, 'fallbacks', index], 'must name another model of this file');
    });
  }
}

export const EmbeddingConfiguration = z.strictObject({ ...embeddingFields, apiKey: SecretSource.optional() });
export type EmbeddingConfiguration = z.infer<typeof EmbeddingConfiguration>;

const perMillion = z.number().nonnegative();

/** Per million tokens, in any one currency. */
export const Price = z.strictObject({
  input: perMillion,
  output: perMillion,
  cachedInput: perMillion.optional().describe('`input` unless stated.'),
  cacheWrite: perMillion.optional().describe('`input` unless stated.'),
});
export type Price = z.infer<typeof Price>;

/** A secret that a tenant's toolsets may name, but not read. */
export const TenantSecret = z
  .strictObject({
    env: z.string().min(1).optional(),
    file: z.string().min(1).optional(),
    hosts: CredentialHosts,
  })
  .refine(
    ({ env, file }) => (env === undefined) !== (file === undefined),
    'needs exactly one of `env` and `file`',
  );
export type TenantSecret = z.infer<typeof TenantSecret>;

export function sourceOfSecret({ env, file = '' }: TenantSecret): SecretSource {
  return env === undefined ? { file } : { env };
}

export const TenantConfiguration = z.strictObject({
  adminKey: SecretSource.optional().describe("The tenant's first admin key."),
  secrets: z.record(DefinitionName, TenantSecret).optional().describe("For its toolsets' `auth`."),
  workspace: z.string().min(1).optional().describe('The folder of the `files` tools.'),
  definitions: z.string().min(1).optional().describe('A folder whose definitions are kept in force.'),
  limits: TenantLimits.optional(),
  connectors: Connectors.optional(),
  synadia: SynadiaConfiguration.optional(),
});
export type TenantConfiguration = z.infer<typeof TenantConfiguration>;

/** `ferrule.yaml`: the operator's ceiling on what tenants can do. */
export const Configuration = z.strictObject({
  models: z.record(DefinitionName, ModelConfiguration).superRefine(checkModels).default({}),
  prices: z
    .record(z.string(), Price)
    .default({})
    .describe("By a model's name here, or by its provider's name for it."),
  defaultModel: z
    .string()
    .optional()
    .describe('The model of agents that name none. FERRULE_MODEL overrides it.'),
  visionModel: z
    .string()
    .optional()
    .describe('Reads images for tools, for corpora, and for models that cannot see.'),
  embeddings: z.record(DefinitionName, EmbeddingConfiguration).default({}).describe('`local` always exists.'),
  defaultEmbedding: z
    .string()
    .default('local')
    .describe('The embedding model of corpora that name none, or `none`. FERRULE_EMBEDDING overrides it.'),
  reranker: RerankerConfiguration.optional(),
  ingestion: z
    .strictObject({
      concurrency: z
        .int()
        .min(1)
        .max(64)
        .default(4)
        .describe('Documents that one rag-indexer works on at a time.'),
      readTimeout: durationBetween(100, 3_600_000).default('2m').describe('For reading one file.'),
      scannedPages: z.int().min(1).max(500).default(50).describe('Of one PDF, for the vision model to read.'),
      readMemoryMb: z.int().min(64).default(1024).describe('For reading one file.'),
    })
    .prefault({}),
  memory: z
    .strictObject({
      embedding: z.string().optional().describe('`defaultEmbedding` unless stated.'),
      language: Language.default('english').describe('For stems and stop words.'),
    })
    .prefault({}),
  tenants: z.record(TenantName, TenantConfiguration).default({}).describe('`default` always exists.'),
  limits: TenantLimits.default({}).describe('For each tenant.'),
  operators: z.array(TenantName).default([]).describe("Tenants whose admins may search all tenants' runs."),
  oidc: z.array(OidcProvider).default([]).describe('Identity providers whose tokens stand in for API keys.'),
  connectors: Connectors.default({}).describe("The default tenant's outside services."),
  console: z
    .strictObject({
      traceUrl: z
        .string()
        .regex(/^https?:\/\/\S*\{traceId\}\S*$/, 'must be an http or https address with {traceId} in it')
        .optional()
        .describe('Where a run links to, such as http://localhost:16686/trace/{traceId}.'),
    })
    .prefault({}),
  retention: RetentionConfiguration.default({}),
  encryptionKeys: z
    .array(SecretSource)
    .default([])
    .describe("For users' tokens. The first encrypts and all decrypt. FERRULE_ENCRYPTION_KEY comes last."),
  approvals: PolicyRules.describe('Rules for every tenant.'),
  autoApprove: z
    .array(AutoApproval)
    .default([])
    .describe('Requests that are approved unseen, and audited as such.'),
  browser: BrowserConfiguration.prefault({}),
  egress: z
    .strictObject({
      allow: z.array(z.string()).default([]).describe('Private hosts or CIDRs that tools may reach.'),
    })
    .prefault({}),
  databases: z.record(z.string(), DatabaseConfiguration).superRefine(checkToolsetNames).default({}),
  mcpServers: McpServers.default({}).describe('MCP servers that tool-runner starts, one process per tenant.'),
  tools: z
    .strictObject({
      direct: z.array(ToolPattern).default([]).describe('Tools that a `client` may call without an agent.'),
      modules: z
        .array(z.string().min(1))
        .default([])
        .describe(
          'JavaScript or TypeScript modules whose default export is a toolset, offered to every tenant.',
        ),
      trustHintsFrom: CredentialHosts.optional().describe(
        'MCP hosts that are believed when they call a tool read-only.',
      ),
      files: FileRules.prefault({}),
      systemTenants: z
        .array(TenantName)
        .default([defaultTenant])
        .describe('Those that have the `system` and `config` tools, and sensors of the host.'),
      concurrency: z.int().min(1).default(1024).describe('Calls that one tool-runner executes at a time.'),
      breaker: z
        .strictObject({
          failures: z.int().min(1).default(5).describe('Calls in a row that end in a fault.'),
          pause: durationBetween(1, 3_600_000).default('30s').describe('Until one call may try again.'),
        })
        .prefault({}),
    })
    .prefault({}),
  sandbox: SandboxConfiguration.prefault({}),
  runs: z
    .strictObject({
      concurrency: z.int().min(1).default(128).describe('Runs that one orchestrator works on at a time.'),
      lease: durationBetween(500, 600_000)
        .default('6s')
        .describe('How long a silent replica keeps its work.'),
      drain: durationBetween(0, 3_600_000)
        .default('20s')
        .describe('How long steps may finish after SIGTERM.'),
    })
    .prefault({}),
});
export type Configuration = z.infer<typeof Configuration>;
