import { z } from 'zod';
import { builtInToolsets } from './definitions.js';
import { mcpFields } from './discovered-tools.js';
import { TenantName, ToolsetName } from './names.js';
import { SecretSource } from './secret-source.js';

const Scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' });
const reference = /^\$\{(?:env:)?(\w+)\}$/;

/** Text, or where to read a secret. `${NAME}`, as other MCP clients write it, is `{env: NAME}`. */
const Variable = z
  .union([Scalar, ...SecretSource.options], {
    error: 'must be text, {env: NAME} or {file: PATH}',
  })
  .transform((value) => {
    if (typeof value === 'object') return value;
    const env = reference.exec(String(value))?.[1];
    return env === undefined ? String(value) : { env };
  });

const onlyCommands = 'A server with a URL is a Toolset with `spec.mcp.url`.';
const ignored = z.array(z.string()).optional().describe("Other clients' setting, which has no effect here.");

export const McpServer = z.strictObject({
  type: z.literal('stdio', `must be stdio. ${onlyCommands}`).optional(),
  command: z.string(`must be the program to start. ${onlyCommands}`).min(1),
  args: z.array(Scalar.transform(String)).default([]),
  env: z.record(z.string().min(1), Variable).default({}).describe('With PATH, all that the server gets.'),
  inheritEnv: z.boolean().default(false).describe("Give it the runner's whole environment as well."),
  cwd: z.string().min(1).default('.').describe('Relative to this file.'),
  disabled: z.boolean().default(false),
  description: z.string().optional(),
  tenants: z.array(TenantName).optional().describe('The only tenants that have it.'),
  trustHints: z.boolean().default(false).describe('Believe the server when it calls a tool read-only.'),
  ...mcpFields,
  autoApprove: ignored,
  alwaysAllow: ignored,
});
export type McpServer = z.infer<typeof McpServer>;

/** For a record of the operator's whose keys become the names of toolsets. */
export function checkToolsetNames(servers: Record<string, unknown>, context: z.RefinementCtx): void {
  for (const name of Object.keys(servers)) {
    const problem = builtInToolsets.includes(name)
      ? 'is the name of a built-in toolset'
      : ToolsetName.safeParse(name).error?.issues[0]?.message;
    if (problem === undefined) continue;
    const message = `${problem}. Rename the server: its name starts the names of its tools`;
    context.addIssue({ code: 'custom', path: [name], message });
  }
}

export const McpServers = z.record(z.string(), McpServer).superRefine(checkToolsetNames);
