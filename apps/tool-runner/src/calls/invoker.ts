import { ServiceClient } from '@ferrule/bus';
import {
  cutToBytes,
  durationMs,
  messageOf,
  type ToolResult,
  traceparentOf,
  betweenFaultPoints,
} from '@ferrule/contracts';
import { capResult, OutcomeUnknownError, type Tool } from '@ferrule/sdk';
import { attribute, Log, Metrics, type Recorder, Redactor, Tracing } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { withReadOnHint } from '../tools/output-toolset.js';
import { storeBlob } from '../tools/store-blob.js';
import { type Call, contextOf, failed, faulted, inDoubt, type Outcome, WillReport } from './call.js';
import type { OpenSpan } from './ledger.js';
import { Progress } from './progress.js';
import { withRetries } from './with-retries.js';

/** After its signal is aborted, a tool has this long to say for itself what happened. */
const graceMs = 200;

/** Why an execution's signal was aborted. */
export class Interruption extends Error {
  constructor(
    readonly why: 'timeout' | 'cancel' | 'shutdown',
    message: string,
  ) {
    super(message);
  }
}

export interface Invocation {
  call: Call;
  tool: Tool;
  ticket: string;
  /** Goes to the model with the result. */
  note?: string;
  span?: OpenSpan;
  controller: AbortController;
  /** Gets the result of an unsafe call that arrives after its outcome was declared unknown. */
  onLateResult(outcome: Outcome): void;
}

/** What it takes to fit a tool's result for its run. */
export type ResultShape = Pick<Call, 'tenant' | 'allowed'> & { maxOutputBytes: number; note?: string };

export type ObservedCall = Pick<Call, 'tenant' | 'runId' | 'callId' | 'tool' | 'trace'> &
  Partial<Pick<Call, 'arguments'>>;

/** Runs one call, under its tool's time-out and output cap, and records that in the log, metrics and trace. */
@Injectable()
export class Invoker {
  private readonly recordDuration: Recorder;

  constructor(
    private readonly services: ServiceClient,
    private readonly tracing: Tracing,
    private readonly redactor: Redactor,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.recordDuration = metrics.duration('ferrule_tool_call_duration_seconds', 'Time that a tool took.');
  }

  openSpan({ trace, tool: name, tenant }: Call, tool: Tool): OpenSpan | undefined {
    if (!trace?.sampled || !this.tracing.enabled) return undefined;
    return {
      name: tool.spanName ?? `run ${name}`,
      kind: tool.spanName === undefined ? 'internal' : 'client',
      context: this.tracing.begin(trace),
      parentSpanId: trace.spanId,
      startedAt: Date.now(),
      attributes: {
        [attribute.toolName]: name,
        [attribute.toolEffect]: tool.effect,
        [attribute.tenant]: tenant,
      },
    };
  }

  /** Never rejects. Gives nothing when the call goes on in a process that will report on it. */
  async invoke(invocation: Invocation): Promise<Outcome | undefined> {
    const { call, tool, note, controller } = invocation;
    const startedAt = Date.now();
    const timeUp = () =>
      controller.abort(new Interruption('timeout', `The tool did not finish within ${tool.timeout}.`));
    const timeout = setTimeout(timeUp, durationMs(tool.timeout));
    const progress = new Progress(this.services.bus, call, startedAt);
    const running = this.run(invocation, progress);
    const outcome = await new Promise<Outcome | undefined>((resolve) => {
      const giveUp = () => resolve(this.withoutResult(invocation, controller.signal.reason));
      controller.signal.addEventListener('abort', () => setTimeout(giveUp, graceMs), { once: true });
      running.then(resolve, (error: unknown) =>
        resolve(error instanceof WillReport ? undefined : this.withoutResult(invocation, error)),
      );
    });
    clearTimeout(timeout);
    progress.stop();
    if (!outcome) return undefined;
    const shape = { ...call, maxOutputBytes: tool.maxOutputBytes, note };
    if (outcome.state === 'unknown') {
      const record = async (late: Outcome) => {
        if (late.state === 'settled') invocation.onLateResult(await this.cap(shape, late.result));
      };
      running.then(record, () => undefined);
    }
    const final = outcome.state === 'settled' ? await this.cap(shape, outcome.result) : outcome;
    this.observe(call, invocation.span, final, startedAt);
    return final;
  }

  private async run(invocation: Invocation, progress: Progress): Promise<Outcome> {
    const { call, tool, ticket, span, controller } = invocation;
    const { signal } = controller;
    if (signal.aborted)
      return tool.effect === 'unsafe'
        ? failed('The call was stopped before it was sent.')
        : { state: 'abandoned' };
    const parent = span?.context ?? call.trace;
    const context = {
      ...contextOf(call, signal),
      traceparent: parent && traceparentOf(parent),
      progress: (message: string) => progress.report(this.redactor.text(message)),
    };
    const attempts = { made: 0, certain: 0 };
    const result = await withRetries(tool, signal, async () => {
      attempts.made++;
      const attempted = await betweenFaultPoints(
        () => `effect ${tool.effect} tool`,
        () => tool.run(call.arguments, context, ticket),
      );
      if (attempted.metadata?.uncertain !== true) attempts.certain++;
      return attempted;
    });
    const interrupted = !result.success && tool.effect !== 'unsafe' && signal.reason instanceof Interruption;
    if (interrupted) return this.withoutResult(invocation, signal.reason);
    return attempts.certain < attempts.made ? inDoubt(tool.effect, result) : { state: 'settled', result };
  }

  private withoutResult({ tool, controller: { signal } }: Invocation, error: unknown): Outcome {
    const cause: unknown = signal.aborted ? signal.reason : error;
    const message = cutToBytes(this.redactor.text(messageOf(cause)), 2048);
    if (tool.effect === 'unsafe') return { state: 'unknown', reason: message };
    if (cause instanceof Interruption && cause.why !== 'timeout') return { state: 'abandoned' };
    const expected = cause instanceof Interruption || cause instanceof OutcomeUnknownError;
    return inDoubt(tool.effect, faulted(expected ? message : `The tool failed: ${message}`).result);
  }

  async cap({ tenant, allowed, maxOutputBytes, note }: ResultShape, result: ToolResult): Promise<Outcome> {
    const store = (content: Uint8Array, mediaType: string) =>
      storeBlob(this.services, tenant, content, { mediaType });
    return {
      state: 'settled',
      result: { ...withReadOnHint(await capResult(result, maxOutputBytes, store), allowed), note },
    };
  }

  observe(call: ObservedCall, span: OpenSpan | undefined, outcome: Outcome, startedAt: number): void {
    const endedAt = Date.now();
    const result = outcome.state === 'settled' ? outcome.result : undefined;
    const verdict = result ? (result.success ? 'success' : 'failure') : outcome.state;
    this.recordDuration(endedAt - startedAt, { tenant: call.tenant, tool: call.tool, outcome: verdict });
    if (span) {
      const status = result?.metadata?.status;
      const attributes =
        typeof status === 'number' ? { ...span.attributes, [attribute.httpStatus]: status } : span.attributes;
      this.tracing.emit({ ...span, attributes, endedAt, errorType: result?.success ? undefined : verdict });
    }
    if (outcome.state !== 'unknown' && !this.log.debugging) return;
    const fields = {
      tenant: call.tenant,
      runId: call.runId,
      callId: call.callId,
      traceId: call.trace?.traceId,
      tool: call.tool,
    };
    if (outcome.state === 'unknown') this.log.warn('The outcome of a call is unknown', fields);
    this.log.debug('Called a tool', {
      ...fields,
      arguments: call.arguments && this.redactor.value(call.arguments),
      result: this.redactor.value(result?.content ?? outcome),
      durationMs: endedAt - startedAt,
      success: result?.success ?? false,
    });
  }
}
