import { asText, cutToBytes, type Json, jsonBytes, limits, type RunEvent } from '@ferrule/contracts';
import { type Entry, textOf } from './entries.js';

/** Keeps an event within one message. A cut value becomes text, and says that it was cut. */
function fit<Value extends Json>(value: Value): Value | string {
  if (typeof value === 'string' && value.length * 6 <= limits.eventFieldBytes) return value;
  if (jsonBytes(value) <= limits.eventFieldBytes) return value;
  let head = cutToBytes(asText(value), limits.eventFieldBytes);
  while (jsonBytes(head) > limits.eventFieldBytes * 2)
    head = cutToBytes(head, Math.floor(Buffer.byteLength(head) / 2));
  return `${head}\n[Cut to fit the event.]`;
}

let latest = { second: NaN, text: '' };

/** As `toISOString`, which is slow, and so is asked once a second. */
function isoTime(at: number): string {
  const second = Math.floor(at / 1000) * 1000;
  if (second !== latest.second) latest = { second, text: new Date(second).toISOString().slice(0, -4) };
  return `${latest.text}${String(Math.floor(at - second)).padStart(3, '0')}Z`;
}

/** The public event for a journal entry. */
export function eventOf(runId: string, entry: Entry): RunEvent {
  const head = { runId, seq: entry.seq, at: isoTime(entry.at) };
  switch (entry.type) {
    case 'created':
      return { ...head, type: 'queued', data: { input: fit(entry.input) } };
    case 'started':
    case 'resumed':
      return { ...head, type: entry.type, data: {} };
    case 'chosen': {
      const { routes, trials, hints, failure } = entry.choice;
      return { ...head, type: entry.type, data: { routes, trials, hints, failure } };
    }
    case 'replied': {
      const { model, finish, usage } = entry;
      const durationMs = entry.at - entry.startedAt;
      return {
        ...head,
        type: 'message',
        data: { text: fit(textOf(entry.parts)), model: model.name, finish, usage, durationMs },
      };
    }
    case 'model_failed':
      return {
        ...head,
        type: entry.type,
        data: { model: entry.model.name, error: entry.error, durationMs: entry.at - entry.startedAt },
      };
    case 'called':
      return {
        ...head,
        type: 'tool_call',
        data: {
          callId: entry.callId,
          tool: entry.tool,
          arguments: fit(entry.arguments),
          step: entry.step?.name,
        },
      };
    case 'settled': {
      const { callId, tool, result } = entry;
      return {
        ...head,
        type: 'tool_result',
        data: { callId, tool, ...result, durationMs: entry.at - entry.startedAt },
      };
    }
    case 'repair':
      return { ...head, type: entry.type, data: { problem: entry.problem } };
    case 'step_started':
      return {
        ...head,
        type: entry.type,
        data: { step: entry.step, items: entry.many ? entry.inputs.length : undefined },
      };
    case 'step_ended':
      return {
        ...head,
        type: entry.type,
        data: { step: entry.step, status: entry.status, error: entry.error },
      };
    case 'looked': {
      const { source, image, description, problem, usage } = entry;
      return { ...head, type: entry.type, data: { source, image, description, problem, usage } };
    }
    case 'slept':
      return { ...head, type: entry.type, data: { id: entry.id } };
    case 'parked':
      return { ...head, type: 'waiting', data: { waitingFor: entry.waits } };
    case 'ended':
      return {
        ...head,
        type: entry.status,
        data: { output: entry.output, error: entry.error, usage: entry.usage },
      };
  }
}
