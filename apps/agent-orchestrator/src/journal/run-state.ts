import {
  addUsage,
  asText,
  type Choice,
  needsPerson,
  noUsage,
  type RunStatus,
  type ToolResult,
  type Usage,
  type Wait,
  type Json,
  spawnTool,
  searchTool,
} from '@ferrule/contracts';
import type { Message, PastCall } from '@ferrule/models';
import type {
  Called,
  Created,
  Ending,
  Entry,
  Fact,
  Looked,
  ModelFailed,
  Replied,
  Settled,
  ModelAttempt,
  View,
} from './entries.js';
import { Sources } from './sources.js';
import { StepRecords } from './step-records.js';

export type CallRecord = Called & {
  at: number;
  /** For `agent_spawn`: how many such calls the run had made with this one. */
  spawned?: number;
  result?: ToolResult;
  settledAt?: number;
  settledSeq?: number;
};

/** A run's state: a fold over its journal, which reads no clock and does no I/O. */
export class RunState {
  seq = 0;
  status: RunStatus = 'queued';
  usage: Usage = noUsage;
  waits: Wait[] = [];
  ending?: Ending & { at: number };
  modelAttempts = 0;
  repairs = 0;
  view: Partial<View> = {};
  choice?: Choice;
  /** A window that is smaller than was thought, as a model's refusal has shown. */
  learntWindow?: number;
  /** Since the last reply, or since a person last let the run go on. */
  modelFailures: (ModelFailed & { at: number })[] = [];
  /** When the model trouble that has lasted until now began. */
  stuckSince?: number;
  waitingSince?: number;
  lastReply?: { reply: Replied; calls: PastCall[] };
  spawned = 0;
  /** The `seq` at which the set of waits for a person last changed. */
  askedPeopleAt = 0;
  readonly looks: Looked[] = [];
  readonly steps = new StepRecords();
  readonly sources = new Sources();
  readonly slept = new Set<string>();
  /** Blobs that have been read, which never change. Not part of the fold: a program asks for what is missing. */
  readonly blobs = new Map<string, Json>();
  readonly calls = new Map<string, CallRecord>();
  readonly openCalls = new Set<CallRecord>();
  /** What follows the input in the model's history. A turn's results join it together, in the order of its calls. */
  readonly messages: Message[] = [];
  /** Time at work up to `workingSince`, which is absent while the clock stands still. */
  private workedMs = 0;
  private workingSince?: number;

  private constructor(readonly created: Created & { at: number }) {}

  static fold(entries: readonly Entry[]): RunState {
    const [first] = entries;
    if (first?.type !== 'created') throw new Error('A journal must start with its `created` entry.');
    const state = new RunState(first);
    for (const entry of entries) state.apply(entry);
    return state;
  }

  /** When the run, or the one at the top of its team, was accepted. */
  get since(): number {
    return this.created.parent?.since ?? this.created.at;
  }

  /** Applies a new fact, and returns it as the entry to be journalled. */
  record(fact: Fact, at: number): Entry {
    const entry = { ...fact, seq: this.seq + 1, at };
    this.apply(entry);
    return entry;
  }

  /** When the run will have been at work for `limitMs`: never while it waits for a person. */
  deadline(limitMs: number): number {
    return (this.workingSince ?? Infinity) + limitMs - this.workedMs;
  }

  private apply(entry: Entry): void {
    this.seq = entry.seq;
    switch (entry.type) {
      case 'created':
        break;
      case 'started':
      case 'resumed':
        if (this.waits.some(needsPerson)) this.forgetModelTrouble();
        this.setWaits([], entry.at);
        break;
      case 'parked':
        this.setWaits(entry.waits, entry.at);
        if (entry.waits.some(({ kind }) => kind === 'model')) this.stuckSince ??= entry.at;
        break;
      case 'repair':
        this.repairs++;
        this.lastReply = undefined;
        this.messages.push({
          role: 'user',
          correction: true,
          text: `${entry.problem}\nAnswer again, with only JSON that fits the schema.`,
        });
        break;
      case 'chosen':
        this.choice = entry.choice;
        break;
      case 'looked':
        this.looks.push(entry);
        if (entry.usage) this.usage = addUsage(this.usage, entry.usage);
        break;
      case 'replied':
        this.addReply(entry);
        break;
      case 'model_failed':
        this.addFailure(entry);
        break;
      case 'called':
        this.addCall({ ...entry });
        break;
      case 'settled':
        this.settle(entry);
        break;
      case 'step_started':
      case 'step_ended':
        this.steps.apply(entry);
        break;
      case 'slept':
        this.slept.add(entry.id);
        break;
      case 'ended':
        this.waits = [];
        this.status = entry.status;
        this.ending = entry;
    }
  }

  private setWaits(waits: Wait[], at: number): void {
    if (this.waits.some(needsPerson) || waits.some(needsPerson)) this.askedPeopleAt = this.seq;
    this.waits = waits;
    this.waitingSince = waits.length > 0 ? at : undefined;
    this.status = waits.length > 0 ? 'waiting' : 'running';
    this.workedMs += at - (this.workingSince ?? at);
    this.workingSince = waits.every(({ kind }) => kind === 'tool' || kind === 'child') ? at : undefined;
  }

  private forgetModelTrouble(): void {
    this.modelFailures = [];
    this.stuckSince = undefined;
  }

  private addAttempt({ attempt, view, summaryUsage }: ModelAttempt): void {
    this.modelAttempts = attempt;
    if (view) this.view = { ...this.view, ...view };
    if (summaryUsage) this.usage = addUsage(this.usage, summaryUsage);
  }

  private addFailure(failure: ModelFailed & Entry): void {
    this.addAttempt(failure);
    if (failure.shrinkTo !== undefined) this.learntWindow = failure.shrinkTo;
    else {
      this.modelFailures.push(failure);
      this.stuckSince ??= failure.at;
    }
  }

  private addReply(reply: Replied): void {
    this.addAttempt(reply);
    this.usage = addUsage(this.usage, reply.usage);
    this.forgetModelTrouble();
    this.lastReply = { reply, calls: [] };
    this.messages.push({ role: 'assistant', parts: reply.parts, calls: this.lastReply.calls });
  }

  private addCall(call: CallRecord): void {
    this.calls.set(call.callId, call);
    this.openCalls.add(call);
    if (call.step) this.steps.addCall(call.step, call);
    if (call.tool === spawnTool) call.spawned = ++this.spawned;
    this.lastReply?.calls.push({
      id: call.callId,
      tool: call.tool,
      arguments: call.arguments,
      providerData: call.providerData,
    });
  }

  private settle({ callId, result, at, seq }: Settled & Entry): void {
    const call = this.calls.get(callId);
    if (!call || !this.openCalls.delete(call))
      throw new Error(`The journal settles ${callId}, which is not open.`);
    call.result = result;
    call.settledAt = at;
    call.settledSeq = seq;
    if (this.openCalls.size > 0) return;
    for (const { id, tool } of this.lastReply?.calls ?? []) {
      const { success = false, content = '', note } = this.calls.get(id)?.result ?? {};
      this.messages.push({
        role: 'tool',
        callId: id,
        tool,
        success,
        text:
          ((tool === searchTool ? this.sources.cite(content) : undefined) ?? asText(content)) +
          (note ? `\n[${note}]` : ''),
      });
    }
  }
}
