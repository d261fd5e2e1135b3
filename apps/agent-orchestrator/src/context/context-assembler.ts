import { ServiceClient } from '@ferrule/bus';
import {
  type AgentSpec,
  limits,
  matchesAny,
  messageOf,
  ReadOn,
  readOnDescription,
  readOnTool,
  type Recall,
  retrying,
  type ToolSummary,
  usesMemory,
} from '@ferrule/contracts';
import type { FilePart, Message } from '@ferrule/models';
import { Log, type NamedModel, Settings } from '@ferrule/service';
import { Injectable } from '@nestjs/common';
import { EndRun, type Step } from '../executor/step.js';
import { inputTextOf } from '../images/seen-input.js';
import { failure, type View } from '../journal/entries.js';
import { JournalRepository } from '../journal/journal.repository.js';
import { blocksOf, Layout } from './layout.js';
import { type Past, readPast } from './session-past.js';
import { summarise, type Summariser } from './summarise.js';
import { assumedWindow, type Draft, messagesIn, tokensIn, toolTokens } from './tokens.js';

export interface Prompt {
  spec: AgentSpec;
  messages: Message[];
  tools: ToolSummary[];
  /** An estimate, on the high side. */
  tokens: number;
  /** For the journal: the choices that are new. */
  view?: Partial<View>;
  /** The window to try next if the model finds this prompt too long. Absent if nothing more can be left out. */
  smallerWindow?: number;
}

export type GatherPrompt = (model: NamedModel, summariser: Summariser) => Promise<Prompt>;

/** What one hold on a run has read and measured so far. */
interface Held {
  past: Past;
  recall?: Recall;
  layout?: Layout;
  tools?: { list: ToolSummary[]; tokens: number };
  files: Map<string, Promise<Uint8Array>>;
}

const readOn: ToolSummary = {
  name: readOnTool,
  description: readOnDescription,
  input: {
    type: 'object',
    properties: { callId: { type: 'string' }, offset: { type: 'integer' } },
    required: Object.keys(ReadOn.shape),
  },
  effect: 'read',
};
const readOnTokens = toolTokens([readOn]);
const smallestWindow = 500;

function changesTo(view: View, before: Partial<View>): Partial<View> | undefined {
  const isNew = ([name, value]: [string, unknown]) => {
    const old = before[name as keyof View];
    return name === 'tools'
      ? String(value) !== String(before.tools) || !old
      : value !== undefined && value !== old;
  };
  const changed = Object.entries(view).filter(isNew);
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

/** Gathers what a model may be shown, and fits it to the window. `Layout` says where each part stands. */
@Injectable()
export class ContextAssembler {
  constructor(
    private readonly journal: JournalRepository,
    private readonly services: ServiceClient,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** For one hold on a run. It reads nothing until the first prompt is wanted. `tools` may give the same list again. */
  prompter(step: Step, spec: AgentSpec, tools: () => Promise<ToolSummary[]>): GatherPrompt {
    let held: Promise<Held> | undefined;
    return async (model, summariser) => {
      const [gathered, list] = await Promise.all([(held ??= this.gather(step, spec)), tools()]);
      if (gathered.tools?.list !== list) gathered.tools = { list, tokens: toolTokens(list) };
      return this.assemble(step, spec, gathered, gathered.tools, model, summariser);
    };
  }

  private async gather(step: Step, spec: AgentSpec): Promise<Held> {
    const { lease, state, signal } = step;
    const [past, recall] = await Promise.all([
      retrying(() => readPast(this.journal, lease.run, spec.history), { signal }),
      state.modelAttempts === 0 && usesMemory(spec.memory, lease.run) ? this.recall(step, spec) : undefined,
    ]);
    return { past, recall, files: new Map() };
  }

  /** A run goes on without its memory rather than wait for it, and its model is told. */
  private async recall(
    { lease: { run }, state, signal }: Step,
    spec: AgentSpec,
  ): Promise<Recall | undefined> {
    const { tenant, userId, sessionId, agent } = run;
    const request = {
      userId,
      sessionId,
      agent,
      settings: spec.memory,
      query: inputTextOf(state).slice(0, 4000),
      withSkills: matchesAny('skill_manage', spec.tools),
    };
    const scope = { tenant, trace: state.created.trace, timeoutMs: 5000 };
    try {
      const recall = await retrying(() => this.services.call('memories.recall', request, scope), {
        signal,
        forMs: 1500,
      });
      return recall.searched || recall.userDocument || recall.skills?.length ? recall : undefined;
    } catch (error) {
      signal.throwIfAborted();
      const reason = messageOf(error);
      this.log.warn('A run goes on without its memory', {
        tenant,
        runId: run.id,
        traceId: run.traceId,
        reason,
      });
      return { items: [], searched: false, failure: reason };
    }
  }

  private async assemble(
    step: Step,
    spec: AgentSpec,
    held: Held,
    offered: NonNullable<Held['tools']>,
    target: NamedModel,
    summariser: Summariser,
  ): Promise<Prompt> {
    const [{ state }, { model }] = [step, target];
    const stated = Math.min(spec.context.window ?? Infinity, model.contextWindow ?? Infinity);
    const usual = model.provider === 'scripted' ? 100 * assumedWindow : assumedWindow;
    const window = Math.min(stated === Infinity ? usual : stated, state.learntWindow ?? Infinity);
    if (held.layout?.window !== window) held.layout = new Layout(spec, window, held.past, state);
    const { layout } = held;
    const hasReadOn = offered.list.some(({ name }) => name === readOnTool);
    // Its room is kept from the start, so that offering it cannot be what overflows.
    const needsReadOn = !hasReadOn && (offered.list.length > 0 || held.past.turns.length > 0);
    const reserved = offered.tokens + (needsReadOn ? readOnTokens : 0);
    if (window === stated) this.checkRoom(layout, reserved);

    // Left undefined where it can be, so that it takes no room in the journal.
    const images = model.toolImages || (state.view.images && false);
    const choices = {
      recall: state.view.recall ?? held.recall,
      summary: state.view.summary,
      folded: state.view.folded,
      images,
      // Stated only once it has been true, so that `false` can take that back.
      blind: !this.settings.models.canSee(target) || (state.view.blind ? false : undefined),
    };
    const relief = layout.relief(choices, reserved);
    if (relief && relief.folded > 0) choices.folded = relief.folded;
    if (relief && relief.turns.length > 0) {
      const by =
        spec.context.summarise === 'model' && model.provider === 'scripted'
          ? 'excerpts'
          : spec.context.summarise;
      const room = { tokens: layout.summaryTokens, budget: layout.budget };
      choices.summary = await summarise(
        { earlier: layout.summaryIn(choices), turns: relief.turns, by, ...room },
        summariser,
      );
    }

    const blocks = blocksOf(layout.sections(choices, reserved));
    const tools = !hasReadOn && layout.isCut(choices) ? [...offered.list, readOn] : offered.list;
    const view = { window, tools: tools.map(({ name }) => name), toolTokens: reserved, ...choices };
    const [tokens, least] = [
      reserved + tokensIn(blocks),
      reserved + layout.instructions.tokens + layout.input.tokens,
    ];
    const smaller = Math.floor(Math.min(tokens, window) / 2);
    return {
      spec,
      tools,
      tokens,
      messages: await this.withFiles(step, held, messagesIn(blocks)),
      view: changesTo(view, state.view),
      smallerWindow: tokens > least && smaller >= smallestWindow ? smaller : undefined,
    };
  }

  /** Instructions and inputs are never cut. Where the window is only assumed, the model gets to judge. */
  private checkRoom(layout: Layout, toolTokens: number): void {
    const { instructions, input, budget, window } = layout;
    const [standing, most] = [instructions.tokens + toolTokens, layout.share('instructions')];
    const problem =
      standing > most
        ? `The instructions and tools take about ${standing} tokens, and context.instructions allows them ${most}.`
        : standing + input.tokens > budget &&
          `The input takes about ${input.tokens} tokens, and a window of ${window} has room for ${budget - standing}.`;
    if (problem) throw new EndRun(failure('context_overflow', problem, { window }));
  }

  /** Reads the attachments, newest first, so that it is the oldest that no longer fit. */
  private async withFiles({ lease, signal }: Step, held: Held, drafts: Draft[]): Promise<Message[]> {
    let bytesLeft: number = limits.attachmentsBytes;
    for (let index = drafts.length - 1; index >= 0; index--) {
      const draft = drafts[index];
      if (draft?.role !== 'user' || !draft.attachments) continue;
      const { attachments, ...message } = draft;
      bytesLeft -= attachments.reduce((bytes, { size }) => bytes + size, 0);
      const files: FilePart[] = [];
      for (const { blob, mediaType, name } of bytesLeft < 0 ? [] : attachments) {
        const data =
          held.files.get(blob) ?? retrying(() => this.services.readBlob(blob, lease.run), { signal });
        held.files.set(blob, data);
        files.push({ type: 'file', mediaType, name, data: await data });
      }
      drafts[index] = { ...message, ...(files.length > 0 && { files }) };
    }
    return drafts;
  }
}
