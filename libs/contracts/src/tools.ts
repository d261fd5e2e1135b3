import { z } from 'zod';
import { BlobReference } from './blobs.js';
import { durationBetween } from './duration.js';
import { isJsonObject, Json, JsonObject } from './json.js';
import { limits } from './limits.js';
import { FunctionName, ToolName } from './names.js';

/** `read` and `idempotent` calls may be repeated. An `unsafe` call is sent at most once. */
export const Effect = z.enum(['read', 'idempotent', 'unsafe']);
export type Effect = z.infer<typeof Effect>;

/** How a toolset declares one of its functions. */
export const ToolDeclaration = z.strictObject({
  name: FunctionName,
  description: z.string().trim().min(1, 'must say what the tool does').max(4096),
  input: JsonObject.refine((schema) => schema.type === 'object', 'must be a JSON Schema with `type: object`')
    .default({ type: 'object', properties: {} })
    .describe('The JSON Schema of the arguments.'),
  effect: Effect.default('unsafe'),
  asks: z.boolean().default(false).describe('Ask a person before each call, unless a rule allows it.'),
  timeout: durationBetween(1, limits.toolTimeoutMs).default('30s').describe('For a call with its retries.'),
  retries: z
    .int()
    .min(0)
    .max(10)
    .default(2)
    .describe('Further attempts after a passing fault. An `unsafe` call gets none.'),
  alternatives: z
    .array(ToolName)
    .max(8)
    .default([])
    .describe('Tools to suggest to the model while this one keeps failing.'),
  reconciles: z
    .boolean()
    .default(false)
    .describe('Whether it can be asked if a call of unknown outcome has succeeded.'),
  maxOutputBytes: z.int().min(1024).max(limits.maxToolOutputBytes).default(limits.toolOutputBytes),
});
export type ToolDeclaration = z.infer<typeof ToolDeclaration>;

export function refuseDuplicateNames(tools: readonly { name: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  tools.forEach(({ name }, index) => {
    if (seen.has(name))
      context.addIssue({ code: 'custom', path: [index, 'name'], message: `"${name}" is declared twice` });
    seen.add(name);
  });
}

export const ToolDeclarations = z
  .array(ToolDeclaration)
  .max(limits.toolsetTools)
  .superRefine(refuseDuplicateNames);

/** A tool as models and `tools.list` see it, under its full name. */
export const ToolSummary = z.object({
  name: z.string(),
  description: z.string(),
  input: JsonObject,
  effect: Effect,
});
export type ToolSummary = z.infer<typeof ToolSummary>;

/** Any agent may search among its own tools. It is shown this one when it has too many to be shown all. */
export const findToolsTool = 'tools_search';

export const ToolResult = z.object({
  success: z.boolean(),
  content: Json.describe('What the model sees: text or JSON.'),
  note: z
    .string()
    .optional()
    .describe("Ferrule's own remark to the model, such as that a person changed the arguments."),
  metadata: JsonObject.optional().describe('For programs and operators. The model does not see it.'),
});
export type ToolResult = z.infer<typeof ToolResult>;

/** Who a call is for. It comes from the run, never from the model. */
export const CallIdentity = z.object({
  tenant: z.string(),
  runId: z.string(),
  callId: z.string(),
  userId: z.string().optional(),
  sessionId: z.string().optional(),
});
export type CallIdentity = z.infer<typeof CallIdentity>;

/** Whose state a call to a stateful tool sees: its tenant's session, or its run if it has no session. */
export function residentKeyOf({ tenant, sessionId, runId }: CallIdentity): string {
  return JSON.stringify(sessionId === undefined ? [tenant, 'run', runId] : [tenant, 'session', sessionId]);
}

/** What a served tool receives on its subject. */
export const ServedCall = z.object({
  arguments: JsonObject,
  context: CallIdentity,
  ticket: z.string().optional().describe('Lets a long call report through `calls.report`.'),
});
export type ServedCall = z.infer<typeof ServedCall>;

/** What a served tool answers. `outcome: unknown` says that it cannot tell whether its effect happened. */
export const ServedReply = ToolResult.omit({ note: true }).extend({
  outcome: z.literal('unknown').optional(),
});
export type ServedReply = z.infer<typeof ServedReply>;

/** A served tool's first answer to a long call, whose result it will report. */
export const ServedPending = z.object({ pending: z.literal(true) });

/** A long call shows that it is alive this often, and counts as lost after four silent periods. */
export const progressEveryMs = 15_000;
export const progressCharacters = 1000;

export const ReportCall = z.strictObject({
  callId: z.string().regex(/^[\w-]{1,64}$/, 'must be the id of a call'),
  ticket: z.string().regex(/^[\w-]{1,64}$/, 'must be the ticket that came with the call'),
  progress: z.string().max(progressCharacters).optional(),
  result: ServedReply.optional().describe('Ends the call. Without it, the report says that work goes on.'),
});
export type ReportCall = z.infer<typeof ReportCall>;

/** The files that a call made, which its tool lists as `metadata.artifacts`. A model may be shown the images. */
export function artifactsOf(result: ToolResult | undefined): BlobReference[] {
  const listed = result?.metadata?.artifacts;
  return Array.isArray(listed) ? listed.flatMap((one) => BlobReference.safeParse(one).data ?? []) : [];
}

/** The blob that holds the whole of a result that was cut, if it was kept. */
export function wholeBlobOf({ metadata }: ToolResult): BlobReference | undefined {
  return isJsonObject(metadata?.cut) ? BlobReference.safeParse(metadata.cut.whole).data : undefined;
}

export function blobsOfResult(result: ToolResult): BlobReference[] {
  const whole = wholeBlobOf(result);
  return [...artifactsOf(result), ...(whole ? [whole] : [])];
}
