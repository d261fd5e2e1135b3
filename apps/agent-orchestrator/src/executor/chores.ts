import type { ServiceClient } from '@ferrule/bus';
import {
  asText,
  type BlobReference,
  type Json,
  limits,
  parseJson,
  pause,
  retrying,
  tooLarge,
} from '@ferrule/contracts';
import type { Command } from '../programs/program.js';
import { longestPauseMs, type Step, type StepOutcome } from './step.js';

export type Chore = Extract<Command, { type: 'sleep' | 'load' | 'store' }>;

export function storeValue(
  services: ServiceClient,
  tenant: string,
  value: Json,
  signal: AbortSignal,
): Promise<BlobReference> {
  const mediaType = typeof value === 'string' ? 'text/plain; charset=utf-8' : 'application/json';
  const bytes = Buffer.from(asText(value));
  return retrying(() => services.putBlob(bytes, { mediaType }, { tenant }), { signal });
}

export function keyOf(chore: Chore): string {
  if (chore.type === 'sleep') return `sleep ${chore.id}`;
  return chore.type === 'load' ? `load ${chore.reference.blob}` : `store ${chore.fact.step}`;
}

/** Carries out a command that needs neither a model nor the gate. Each may be repeated. */
export async function doChore(
  chore: Chore,
  { lease, state, signal }: Step,
  services: ServiceClient,
): Promise<StepOutcome> {
  const { tenant } = lease.run;
  switch (chore.type) {
    case 'sleep': {
      const { id, until } = chore;
      if (until - Date.now() > longestPauseMs)
        return {
          pending: {
            wait: { kind: 'sleep', id, reason: `Until ${new Date(until).toISOString()}.` },
            recheckAt: until,
          },
        };
      await pause(Math.max(until - Date.now(), 0), signal);
      signal.throwIfAborted();
      return { facts: [{ type: 'slept', id }] };
    }
    case 'load': {
      const { blob, size, mediaType } = chore.reference;
      if (size > limits.stepBytes) throw tooLarge("A step's result", size, limits.stepBytes);
      const bytes = await retrying(() => services.readBlob(blob, { tenant }), { signal });
      state.blobs.set(
        blob,
        mediaType === 'application/json' ? parseJson(bytes, "A step's result") : bytes.toString(),
      );
      return { facts: [] };
    }
    case 'store': {
      const { output = null, ...fact } = chore.fact;
      const reference = await storeValue(services, tenant, output, signal);
      state.blobs.set(reference.blob, output);
      return { facts: [{ ...fact, reference }] };
    }
  }
}
