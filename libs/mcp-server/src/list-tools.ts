import {
  type AgentSummary,
  allItems,
  type Effect,
  isJsonObject,
  type JsonObject,
  limits,
  matchesAny,
  toolsetOf,
  type ToolSummary,
} from '@ferrule/contracts';
import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Connection } from './connection.js';

/** `agent` is a built-in toolset's name, so no tenant's tool starts like this. */
export const agentPrefix = 'agent_';
export const callKeyField = 'ferruleCallKey';

// Every other tool has an underscore in its name.
export const resultTool = 'run-result';
export const cancelTool = 'run-cancel';

const runId = z.string();
export const ResultRequest = z.strictObject({
  runId,
  waitSeconds: z.int().min(0).max(50).default(20).describe('How long to wait for the run to end.'),
});
export const CancelRequest = z.strictObject({ runId });

const callKey = {
  type: 'string',
  description:
    'Leave this out, unless you mean to do again what an identical call has just done. Then give a new value, such as "2".',
};

/** These work on the run that calls them, and a direct call is over after one step. */
const onlyWithinRuns = ['task_*', 'tools_search', 'output_read'];

export function isOffered(name: string, { tools, user }: Connection): boolean {
  if (user === undefined && ['memory', 'vault', 'user'].includes(toolsetOf(name))) return false;
  return matchesAny(name, tools) && !matchesAny(name, onlyWithinRuns);
}

function annotationsOf(effect: Effect): Tool['annotations'] {
  return {
    readOnlyHint: effect === 'read',
    idempotentHint: effect !== 'unsafe',
    // An idempotent call may well delete something.
    destructiveHint: effect !== 'read',
  };
}

function ofTool({ name, description, input, effect }: ToolSummary): Tool {
  const own = isJsonObject(input.properties) ? input.properties : {};
  const properties = effect === 'read' ? own : { ...own, [callKeyField]: callKey };
  const inputSchema = { ...input, type: 'object', properties } as const;
  return { name, description, inputSchema, annotations: annotationsOf(effect) };
}

/** A schema's references to its own parts, for when it stands under the property `input`. */
function nested({ $schema, $id, ...schema }: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === '$ref' && typeof value === 'string' ? value.replace(/^#(?=\/|$)/, '#/properties/input') : value,
  ) as JsonObject;
}

export function ofAgent({ name, description, input }: AgentSummary): Tool {
  const text = {
    type: 'string',
    description: 'The task or the question, with all that the agent needs to know.',
  };
  return {
    name: `${agentPrefix}${name}`,
    description: description ?? `Ask the agent "${name}".`,
    inputSchema: {
      type: 'object',
      properties: { input: input ? nested(input) : text, [callKeyField]: callKey },
      required: ['input'],
    },
    annotations: annotationsOf('unsafe'),
  };
}

const schemaOf = (request: z.ZodObject) => z.toJSONSchema(request, { io: 'input' }) as Tool['inputSchema'];

export async function listTools(connection: Connection): Promise<Tool[]> {
  const { operations } = connection;
  const limit = limits.pageItems;
  const [agents, tools] = await Promise.all([
    allItems((cursor) => operations.call('agents.list', { limit, cursor })),
    allItems((cursor) => operations.call('tools.list', { callable: true, limit, cursor })),
  ]);
  const direct = tools.filter(({ name }) => !name.startsWith(agentPrefix));
  return [
    ...[...agents.map(ofAgent), ...direct.map(ofTool)].filter(({ name }) => isOffered(name, connection)),
    {
      name: resultTool,
      description: 'Get the result of an earlier call that was still running, or waiting for a person.',
      inputSchema: schemaOf(ResultRequest),
      annotations: annotationsOf('read'),
    },
    {
      name: cancelTool,
      description: 'Cancel an earlier call that has not ended. What it has already done stays done.',
      inputSchema: schemaOf(CancelRequest),
      annotations: annotationsOf('idempotent'),
    },
  ];
}
