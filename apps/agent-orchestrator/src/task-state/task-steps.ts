import {
  asText,
  type BlobReference,
  cutToBytes,
  type Held,
  isJsonObject,
  type Json,
  jsonBytes,
  limits,
  Plan,
  planTool,
  type TaskStep,
  wholeBlobOf,
} from '@ferrule/contracts';
import type { Message } from '@ferrule/models';
import type { CallRecord, RunState } from '../journal/run-state.js';
import type { StepRecord } from '../journal/step-records.js';
import { fieldOf } from '../workflows/step-calls.js';

const timeOf = (at?: number) => (at === undefined ? undefined : new Date(at).toISOString());

export function held(value: Json, event: number, blob?: BlobReference): Held {
  if (blob) return { blob };
  return jsonBytes(value) <= limits.inlineResultBytes ? { value } : { event };
}

/** The run's latest plan, or the latest of those that were made within some of its messages. */
export function planOf({ calls }: RunState, within?: readonly Message[]): Plan | undefined {
  const made = within?.flatMap((message) =>
    message.role === 'tool' ? (calls.get(message.callId) ?? []) : [],
  );
  const latest = (made ?? [...calls.values()]).findLast(
    ({ tool, result }) => tool === planTool && result?.success,
  );
  return latest && Plan.safeParse(latest.arguments).data;
}

function stepOfCall({ tool, callId, at, result, settledAt, settledSeq = 0 }: CallRecord): TaskStep {
  const step = { name: tool, callId, startedAt: timeOf(at), endedAt: timeOf(settledAt) };
  if (!result) return { ...step, status: 'running' };
  if (!result.success) return { ...step, status: 'failed', error: cutToBytes(asText(result.content), 4096) };
  return { ...step, status: 'completed', result: held(result.content, settledSeq, wholeBlobOf(result)) };
}

/** The person at a gate may have added items or taken some away. */
function clearedItems({ gates }: StepRecord): Json[] | undefined {
  const content = gates.before?.result?.content;
  const items = isJsonObject(content) ? content[fieldOf.before] : undefined;
  return Array.isArray(items) ? items : undefined;
}

function stepOfWorkflow(state: RunState, name: string): TaskStep {
  const record = state.steps.get(name);
  if (!record) return { name, status: 'pending' };
  const { started, attempts, ended } = record;
  const finished = attempts.filter((calls) => calls.at(-1)?.result?.success).length;
  const step = {
    name,
    items: started?.many ? { finished, total: (clearedItems(record) ?? started.inputs).length } : undefined,
    startedAt: timeOf(started?.at),
  };
  if (!ended) return { ...step, status: 'running' };
  const { status, output = null, reference, error, at } = ended;
  return {
    ...step,
    status,
    result: reference ? { blob: reference } : { value: output },
    error,
    endedAt: timeOf(at),
  };
}

/** A workflow's steps, which are named, or else the calls that the run has made. */
export function taskSteps(state: RunState, names?: readonly string[]): TaskStep[] {
  return names ? names.map((name) => stepOfWorkflow(state, name)) : [...state.calls.values()].map(stepOfCall);
}
