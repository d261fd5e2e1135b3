import {
  Configuration,
  type Connectors,
  secretSourcesIn,
  defaultDataDirectory,
  defaultPort,
  defaultTenant,
  defaultTenantLimits,
  durationMs,
  FerruleError,
  isAmongHosts,
  type SecretSource,
  sourceOfSecret,
  type TenantConfiguration,
  type TenantLimits,
  validate,
} from '@ferrule/contracts';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { EmbeddingCatalogue } from './embedding-catalogue.js';
import { type Environment, ModelCatalogue, type NamedModel } from './model-catalogue.js';
import { readConfiguration } from './read-configuration.js';
import { decodeText, readNamedFile } from './read-file.js';

const portAdvice = 'must be a port from 0 to 65535';
const Variables = z.object({
  FERRULE_PORT: z.coerce
    .number(portAdvice)
    .int(portAdvice)
    .min(0, portAdvice)
    .max(65_535, portAdvice)
    .default(defaultPort),
  FERRULE_HOST: z.string().default('127.0.0.1'),
  FERRULE_DATA_DIR: z.string().default(defaultDataDirectory),
  FERRULE_CONFIG: z.string().optional(),
  FERRULE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  FERRULE_EGRESS_ALLOW: z.string().default(''),
  NATS_URL: z.string().optional(),
  NATS_REPLICAS: z.enum(['1', '3', '5']).transform(Number).optional(),
  DATABASE_URL: z.string().optional(),
  REDIS_URL: z
    .string()
    .regex(/^rediss?:\/\//, 'must look like redis://host:6379')
    .optional(),
  NEO4J_URL: z
    .string()
    .regex(
      /^(bolt|neo4j)(\+s|\+ssc)?:\/\/[^@\s]+$/,
      'must be like neo4j://host:7687, with the password in NEO4J_PASSWORD',
    )
    .optional(),
  NEO4J_USER: z.string().default('neo4j'),
  NEO4J_PASSWORD: z.string().optional(),
});

/** The environment and `ferrule.yaml`, parsed once. Command-line flags arrive as their variables. */
export class Settings {
  readonly host: string;
  readonly port: number;
  readonly dataDirectory: string;
  readonly logLevel: z.infer<typeof Variables>['FERRULE_LOG_LEVEL'];
  readonly natsUrl?: string;
  readonly streams: { replicas?: number; logAgeMs?: number };
  readonly databaseUrl?: string;
  readonly redisUrl?: string;
  readonly neo4j?: { url: string; user: string; password?: string };
  readonly configuration: Configuration;
  readonly models: ModelCatalogue;
  readonly embeddings: EmbeddingCatalogue;
  readonly tenants: ReadonlyMap<string, TenantConfiguration>;
  readonly egressAllow: readonly string[];
  readonly leaseMs: number;
  readonly drainMs: number;
  /** Paths in the configuration are relative to its file. */
  private readonly baseDirectory: string;

  constructor(readonly env: Environment) {
    const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== ''));
    const variables = validate(Variables, given, 'settings');
    const file = variables.FERRULE_CONFIG ?? (existsSync('ferrule.yaml') ? 'ferrule.yaml' : undefined);
    this.configuration = file === undefined ? Configuration.parse({}) : readConfiguration(file);
    this.baseDirectory = file === undefined ? process.cwd() : dirname(resolve(file));
    this.host = variables.FERRULE_HOST;
    this.port = variables.FERRULE_PORT;
    this.dataDirectory = resolve(variables.FERRULE_DATA_DIR);
    this.logLevel = variables.FERRULE_LOG_LEVEL;
    this.natsUrl = variables.NATS_URL;
    this.streams = { replicas: variables.NATS_REPLICAS, logAgeMs: this.retentionMs('streams') };
    this.databaseUrl = variables.DATABASE_URL;
    this.redisUrl = variables.REDIS_URL;
    const { NEO4J_URL: url, NEO4J_USER: user, NEO4J_PASSWORD: password } = variables;
    this.neo4j = url === undefined ? undefined : { url, user, password };
    this.models = new ModelCatalogue(this.configuration, env);
    this.embeddings = new EmbeddingCatalogue(this.configuration, env);
    const { tenants, egress, runs } = this.configuration;
    const firstKey = env.FERRULE_API_KEY ? { adminKey: { env: 'FERRULE_API_KEY' } } : {};
    this.tenants = new Map(
      Object.entries({ ...tenants, [defaultTenant]: { ...firstKey, ...tenants[defaultTenant] } }),
    );
    this.egressAllow = [...egress.allow, ...variables.FERRULE_EGRESS_ALLOW.split(/[\s,]+/).filter(Boolean)];
    this.leaseMs = durationMs(runs.lease);
    this.drainMs = durationMs(runs.drain);
  }

  limitsOf(tenant: string): TenantLimits & typeof defaultTenantLimits {
    return { ...defaultTenantLimits, ...this.configuration.limits, ...this.tenants.get(tenant)?.limits };
  }

  connectorsOf(tenant: string): Connectors {
    const ofDefault = tenant === defaultTenant ? this.configuration.connectors : {};
    return { ...ofDefault, ...this.tenants.get(tenant)?.connectors };
  }

  retentionMs(of: keyof Configuration['retention']): number | undefined {
    const age = this.configuration.retention[of];
    return age === undefined ? undefined : durationMs(age);
  }

  /** For a path in the configuration. */
  pathOf(path: string): string {
    return resolve(this.baseDirectory, path);
  }

  /** A model's settings as its client takes them. Throws `invalid` when its key is absent. */
  withKey({ name, model: { apiKey, timeout, ...rest } }: NamedModel) {
    const key = apiKey && this.readSecret(apiKey, `The model "${name}"`);
    return { ...rest, apiKey: key, timeoutMs: durationMs(timeout) };
  }

  get toolModules(): string[] {
    return this.configuration.tools.modules.map((file) => this.pathOf(file));
  }

  /** The first encrypts, and all decrypt. */
  get encryptionKeys(): SecretSource[] {
    const fromVariable = this.env.FERRULE_ENCRYPTION_KEY ? [{ env: 'FERRULE_ENCRYPTION_KEY' }] : [];
    return [...this.configuration.encryptionKeys, ...fromVariable];
  }

  /** Where a tenant's secret is kept. Throws `invalid` unless the operator lets it be sent to each of `urls`. */
  secretFor(tenant: string, name: string, urls: readonly string[]): SecretSource {
    const secrets = this.tenants.get(tenant)?.secrets ?? {};
    const secret = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    const place = `tenants.${tenant}.secrets`;
    if (!secret)
      throw new FerruleError('invalid', `There is no secret "${name}" under ${place} in ferrule.yaml.`);
    const closed = urls.find((url) => !isAmongHosts(url, secret.hosts));
    if (closed === undefined) return sourceOfSecret(secret);
    throw new FerruleError(
      'invalid',
      `The secret "${name}" may not be sent to ${new URL(closed).origin}, which is not in ${place}.${name}.hosts in ferrule.yaml.`,
    );
  }

  /** For the guarded way out. */
  get egress(): { allow: readonly string[]; proxy?: { url: string; except?: string } } {
    const { FERRULE_EGRESS_PROXY: url, NO_PROXY, no_proxy } = this.env;
    return { allow: this.egressAllow, proxy: url ? { url, except: NO_PROXY ?? no_proxy } : undefined };
  }

  definitionsOf(tenant: string): string | undefined {
    const folder = this.tenants.get(tenant)?.definitions;
    return folder === undefined ? undefined : this.pathOf(folder);
  }

  workspaceOf(tenant: string): string {
    const configured = this.tenants.get(tenant)?.workspace;
    return configured === undefined
      ? join(this.dataDirectory, 'workspaces', tenant)
      : this.pathOf(configured);
  }

  /** Reads it anew, so that a mounted file can be rotated. Throws `invalid`, naming what needs it, when it is absent. */
  readSecret(source: SecretSource, neededBy: string): string {
    const value =
      'env' in source
        ? this.env[source.env]
        : decodeText(readNamedFile(this.pathOf(source.file)), source.file);
    if (value?.trim()) return value.trim();
    const place =
      'env' in source ? `the variable ${source.env} is not set` : `the file ${source.file} is empty`;
    throw new FerruleError('invalid', `${neededBy} needs a secret, but ${place}.`);
  }

  /** The secrets that this process can read, for keeping them out of logs and spans. */
  knownSecrets(): string[] {
    const sources = [
      ...[...this.models.byName.values(), ...this.embeddings.byName.values()].map(({ apiKey }) => apiKey),
      ...[...this.tenants.values()].map(({ adminKey }) => adminKey),
      ...[...this.tenants.values()].flatMap(({ secrets = {} }) => Object.values(secrets).map(sourceOfSecret)),
      ...Object.values(this.configuration.mcpServers).flatMap(({ env }) =>
        Object.values(env).filter((value) => typeof value !== 'string'),
      ),
      ...Object.values(this.configuration.databases).map((database) =>
        'url' in database ? database.url : undefined,
      ),
      ...['NEO4J_PASSWORD', 'NATS_PASSWORD', 'PGPASSWORD', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'].map(
        (env) => ({ env }),
      ),
      ...[...this.tenants.keys()].flatMap((tenant) => secretSourcesIn(this.connectorsOf(tenant))),
      this.configuration.sandbox.kubernetes?.token,
      ...this.encryptionKeys,
    ];
    return sources.flatMap((source) => {
      try {
        return source ? [this.readSecret(source, '')] : [];
      } catch {
        return [];
      }
    });
  }
}
