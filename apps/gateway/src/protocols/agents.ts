import { type AgentSummary, allItems, FerruleError, limits } from '@ferrule/contracts';
import type { Caller } from './caller.js';

export function listAgents(caller: Caller): Promise<AgentSummary[]> {
  return allItems((cursor) =>
    caller.call('agents.list', { limit: limits.pageItems, cursor }, { traced: false }),
  );
}

export async function requireAgent(caller: Caller, name: string): Promise<AgentSummary> {
  const agent = (await listAgents(caller)).find((candidate) => candidate.name === name);
  if (!agent)
    throw new FerruleError(
      'not_found',
      `There is no agent "${name.slice(0, 80)}". GET /v1/agents lists them.`,
    );
  return agent;
}

/** Whether a schema asks for something other than text. */
export function wantsJson(schema: AgentSummary['input']): boolean {
  if (schema === undefined || schema.type === 'string') return false;
  return !Array.isArray(schema.enum) || schema.enum.some((choice) => typeof choice !== 'string');
}
