// The operator's settings for the tools that reach its files, its databases and its hosts.
import { z } from 'zod';
import { durationBetween } from './duration.js';
import { defaultTenant, TenantName } from './names.js';
import { SecretSource } from './secret-source.js';

const Globs = z.array(z.string().min(1).max(256)).max(100);

export const FileRules = z.strictObject({
  allow: Globs.optional().describe('The only files that tools may touch. All unless stated.'),
  deny: Globs.default([]).describe('Closed to tools, beside the usual places of secrets.'),
  except: Globs.default(['.env.example']).describe('Open, though they are among those usual places.'),
});
export type FileRules = z.infer<typeof FileRules>;

const shared = {
  description: z.string().max(1000).optional().describe('What it holds, for the model.'),
  tenants: z.array(TenantName).default([defaultTenant]).describe('Those that have it.'),
  readOnly: z.boolean().default(true),
  maxRows: z.int().min(1).max(10_000).default(200),
  timeout: durationBetween(100, 3_600_000).default('15s'),
};

const url = z.union(SecretSource.options, {
  error: 'must be {env: NAME} or {file: PATH}, since it holds a password',
});

export const DatabaseConfiguration = z.discriminatedUnion(
  'engine',
  [
    z.strictObject({ engine: z.enum(['postgres', 'mongodb']), url, ...shared }),
    z.strictObject({ engine: z.literal('sqlite'), path: z.string().min(1), ...shared }),
  ],
  { error: 'must be postgres, sqlite or mongodb' },
);
export type DatabaseConfiguration = z.infer<typeof DatabaseConfiguration>;
