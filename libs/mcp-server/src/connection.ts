import {
  ExternalId,
  type LiveEvent,
  type PublicOperationName,
  type ReplyOf,
  type RequestOf,
  ToolPattern,
  type TraceContext,
  validate,
} from '@ferrule/contracts';
import { z } from 'zod';

/** The public operations, with the rights of whoever connected. */
export interface Operations {
  call<Name extends PublicOperationName>(
    name: Name,
    request: RequestOf<Name>,
    options?: { traced?: boolean; trace?: TraceContext },
  ): Promise<ReplyOf<Name>>;
  follow(runId: string, options: { signal: AbortSignal }): AsyncIterable<LiveEvent>;
}

const Binding = z.object({
  user: ExternalId.optional(),
  session: ExternalId.optional(),
  tools: z
    .string()
    .default('*')
    .transform((list) => list.split(',').map((pattern) => pattern.trim()))
    .pipe(z.array(ToolPattern).max(100)),
});

/** What the person who set the connection up has chosen. No argument of a call can change it. */
export type Binding = z.infer<typeof Binding>;

export function readBinding(given: Partial<Record<keyof Binding, unknown>>): Binding {
  return validate(Binding, given, 'MCP connection');
}

export interface Connection extends Binding {
  operations: Operations;
  /** Tells this caller's calls from another's. It is only ever stored within a hash. */
  identity: string;
  /** Whether a request that has just been aborted was cancelled by the client, and not merely lost. */
  meansCancel(): boolean;
  /** Set where a cancellation comes in a request of its own, which may reach another process. */
  mcpSession?: string;
}
