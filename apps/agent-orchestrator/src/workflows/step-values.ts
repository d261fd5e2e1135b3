import {
  type BlobReference,
  isJsonObject,
  type Json,
  type JsonObject,
  type ToolResult,
  wholeBlobOf,
} from '@ferrule/contracts';
import type { Scope } from '@ferrule/contracts/workflow';
import type { RunState } from '../journal/run-state.js';

/** Thrown for a value that is kept by reference and has not been read yet. */
export class NotLoaded extends Error {
  constructor(readonly reference: BlobReference) {
    super(`${reference.blob} has not been loaded.`);
  }
}

function loaded({ blobs }: RunState, reference: BlobReference): Json {
  const value = blobs.get(reference.blob);
  if (value === undefined) throw new NotLoaded(reference);
  return value;
}

/** The size of a result that is kept by reference, and 0 for any other. */
export function bytesOfWhole(result: ToolResult): number {
  return wholeBlobOf(result)?.size ?? 0;
}

/** A workflow works on a tool's whole result, never on the cut that a model would see. */
export function wholeContentOf(state: RunState, result: ToolResult): Json {
  if (!isJsonObject(result.metadata?.cut)) return result.content;
  const whole = wholeBlobOf(result);
  if (!whole) throw new Error("The result was cut at the tool's maxOutputBytes, and the rest was not kept.");
  return loaded(state, whole);
}

export function scopeOf(
  state: RunState,
  facts: Pick<Scope, 'metadata' | 'user'>,
  reads: readonly string[],
): Scope {
  const steps: JsonObject = {};
  const errors: JsonObject = {};
  for (const name of reads) {
    const { output = null, reference, error = null } = state.steps.get(name)?.ended ?? {};
    steps[name] = reference ? loaded(state, reference) : output;
    errors[name] = error;
  }
  return { ...facts, input: state.created.input, steps, errors };
}
