import {
  type BlobReference,
  type Declare,
  flawOf,
  invalid,
  isJsonObject,
  jsonBytes,
  JsonObject,
  limits,
  type McpServer,
  selectTools,
  sha256,
  tooLarge,
  type ToolResult,
  validate,
} from '@ferrule/contracts';
import { compileForeignSchema } from '@ferrule/contracts/json-schema';
import { resultOf, type Tool, type ToolContext, ToolError, type Toolset } from '@ferrule/sdk';
import { z } from 'zod';
import { type ConnectionEvents, Connections } from './connections.js';
import { listTools } from './list-tools.js';
import type { Route } from './route.js';
import { toToolResult } from './tool-result.js';

export type McpOptions = Pick<McpServer, 'tools' | 'timeout' | 'overrides' | 'startTimeout' | 'trustHints'>;

export interface McpPorts extends ConnectionEvents {
  store: (content: Uint8Array, mediaType: string, signal: AbortSignal) => Promise<BlobReference>;
  warn: (reason: string) => void;
}

export interface McpServerTools {
  /** Asks the server for its tools, starting it if need be. Throws, in bounded time, if it gives none. */
  list(): Promise<Toolset>;
  /** Resolves when every connection, and every process of the server, has ended. */
  close(): Promise<void>;
}

const Named = z.looseObject({ name: z.string().min(1).max(1024) });
const Listed = Named.extend({
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: JsonObject.default({}),
  annotations: z.object({ readOnlyHint: z.unknown().optional() }).nullish(),
  execution: z.object({ taskSupport: z.unknown().optional() }).nullish(),
});

/** One tenant's use of one MCP server. Nothing is opened before the first `list`. */
export function mcpServerTools(
  name: string,
  options: McpOptions,
  route: Route,
  ports: McpPorts,
): McpServerTools {
  const connections = new Connections(route, options.startTimeout, ports);
  let last: { digest: string; toolset: Toolset } | undefined;

  async function call(
    tool: string,
    schema: JsonObject,
    input: JsonObject,
    context: ToolContext,
  ): Promise<ToolResult> {
    try {
      if (route.perUser && context.userId === undefined)
        throw new ToolError("The call was not made. It needs the user's token, and this run has no userId.");
      return await connections.use(context, async (connection) =>
        toToolResult(
          await connection.call(tool, schema, input, context),
          connection.link.conceal,
          (content, mediaType) => ports.store(content, mediaType, context.signal),
        ),
      );
    } catch (error) {
      return resultOf(() => Promise.reject(error as Error));
    }
  }

  function toolOf(named: z.infer<typeof Named>, declare: Declare): Tool {
    const {
      name: original,
      title,
      description,
      inputSchema,
      annotations,
      execution,
    } = validate(Listed, named, 'tool');
    if (execution?.taskSupport === 'required') throw new Error('It runs only as an MCP task.');
    const size = jsonBytes(inputSchema);
    if (size > limits.listedSchemaBytes) throw tooLarge('Its schema', size, limits.listedSchemaBytes);
    const schema = { type: 'object', properties: {}, ...inputSchema };
    const effect = options.trustHints && annotations?.readOnlyHint === true ? 'read' : 'unsafe';
    const declaration = declare({ description: description ?? title ?? '', input: schema, effect });
    const problemsIn = compileForeignSchema(schema);
    const check = (input: JsonObject) => {
      const problems = problemsIn(input);
      if (problems.length > 0) throw invalid('arguments', problems);
    };
    return {
      ...declaration,
      spanName: `tools/call ${declaration.name}`,
      target: `${original} at ${route.target}`,
      check,
      run: async (input, context) => {
        check(input);
        return call(original, schema, input, context);
      },
    };
  }

  async function list(): Promise<Toolset> {
    const listed = await connections.use({}, async (connection) => {
      const tools = await listTools(connection, options.startTimeout, ports.warn);
      return tools.map((tool) =>
        isJsonObject(tool) && !flawOf(tool) ? connection.link.conceal(tool) : null,
      );
    });
    const digest = sha256(JSON.stringify(listed));
    if (last?.digest === digest) return last.toolset;
    const named = listed.flatMap((tool) => Named.safeParse(tool).data ?? []);
    if (named.length < listed.length) ports.warn('Dropped a tool that has no name, or is nested too deeply.');
    const tools = await selectTools(named, { ...options, allowed: options.tools }, toolOf, ports.warn);
    last = { digest, toolset: { name, tools } };
    return last.toolset;
  }

  return { list, close: () => connections.close() };
}
