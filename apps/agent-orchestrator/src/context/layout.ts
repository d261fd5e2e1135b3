import { type AgentSpec, artifactsOf, type Plan, type SectionName } from '@ferrule/contracts';
import { cutToTokens } from '@ferrule/models';
import { inputMessageOf, withoutImages } from '../images/seen-input.js';
import type { Summary, View } from '../journal/entries.js';
import type { RunState } from '../journal/run-state.js';
import { planOf } from '../task-state/task-steps.js';
import { type Exchange, exchangesOf, notesOn } from './exchanges.js';
import { hintBlock } from './hint-block.js';
import { memoryBlock } from './memory-block.js';
import type { Past, Turn } from './session-past.js';
import { type Block, blockOf, budgetOf, messagesIn, tokensIn, tokensOf } from './tokens.js';

export type Sections = Record<SectionName, Block[]>;
type Choices = Pick<View, 'recall' | 'summary' | 'folded' | 'images' | 'blind'>;

/** In the prompt's order. */
export const blocksOf = (sections: Sections): Block[] => ([] as Block[]).concat(...Object.values(sections));

/** What must go for a prompt to fit. */
export interface Relief {
  /** The earlier turns to summarise. */
  turns: Turn[];
  folded: number;
}

/** Steps are folded down to this share of their room, so that the prompt's start then stays the same for a while. */
const foldedTo = 0.5;
const [mostImages, largestImageBytes] = [4, 3_500_000];
const emptyMessage = tokensOf({ role: 'user', text: '' });

const planLine = (plan: Plan | undefined) => (plan ? `\nYour plan was: ${JSON.stringify(plan)}` : '');

const inputOf = (state: RunState): Block => blockOf([inputMessageOf(state)]);

/**
 * Lays out one run's prompts for one window. It does no I/O, and the same choices give the same prompt. What changes
 * least comes first, for providers' caches. Each step measures only what is new.
 */
export class Layout {
  readonly budget: number;
  readonly summaryTokens: number;
  readonly instructions: Block;
  readonly input: Block;
  private readonly resultTokens: number;
  private readonly history: (Turn & Block & { isCut: boolean })[];
  private steps = { folded: 0, length: 0, exchanges: [] as Exchange[] };
  private readonly kept = new Map<string, { from: unknown; block: Block }>();

  constructor(
    private readonly spec: AgentSpec,
    readonly window: number,
    private readonly past: Past,
    private readonly state: RunState,
  ) {
    this.budget = budgetOf(window, spec);
    this.summaryTokens = this.share('summary');
    this.resultTokens = this.share('toolResult');
    const form =
      spec.output &&
      `Give your final answer as JSON that fits this JSON Schema, with no other text:\n${JSON.stringify(spec.output)}`;
    const text = [state.choice?.instructions ?? spec.instructions, form].filter(Boolean).join('\n\n');
    this.instructions = blockOf(text ? [{ role: 'system', text }] : []);
    this.input = inputOf(state);
    this.history = past.turns.map((turn) => {
      const exchanges = exchangesOf(turn.state.messages, this.resultTokens);
      const blocks = [inputOf(turn.state), ...exchanges];
      return {
        ...turn,
        messages: messagesIn(blocks),
        tokens: tokensIn(blocks),
        reasons: blocks.flatMap(({ reasons }) => reasons),
        isCut: exchanges.some(({ isCut }) => isCut),
      };
    });
  }

  share(name: 'instructions' | 'memory' | 'history' | 'summary' | 'toolResult'): number {
    return Math.floor(this.budget * this.spec.context[name]);
  }

  summaryIn(choices: Choices): Summary | undefined {
    return choices.summary ?? this.past.summary;
  }

  /** `toolTokens` is part of what must always fit. The memory and the summaries give way to that. */
  sections(choices: Choices, toolTokens: number): Sections {
    const { recall, folded = 0 } = choices;
    const summary = this.summaryIn(choices);
    const { memory, summaries } = this.allowances(toolTokens);
    const { choice } = this.state;
    const hints = this.keep('hints', choice, () => hintBlock(choice?.hints, Math.floor(memory / 2)));
    const visible = (block: Block) =>
      choices.blind ? { ...block, messages: block.messages.map(withoutImages) } : block;
    return {
      instructions: [this.instructions],
      summary: [this.keep('summary', summary, () => this.summaryBlock(summary, summaries))],
      history: this.turnsAfter(summary).map(visible),
      memory: [this.keep('memory', recall, () => memoryBlock(recall, memory - hints.tokens)), hints],
      input: [visible(this.input)],
      notes: [this.keep('notes', folded, () => this.notesBlock(folded, summaries))],
      steps: [...this.stepsFrom(folded), ...(choices.images && !choices.blind ? this.images() : [])],
    };
  }

  /** Not every provider takes an image as a result, so they follow the results. Only the latest are shown. */
  private images(): Block[] {
    const { lastReply, calls } = this.state;
    const attachments = (lastReply?.calls ?? [])
      .flatMap(({ id }) => artifactsOf(calls.get(id)?.result))
      .filter(
        ({ mediaType, size }) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType) && size <= largestImageBytes,
      )
      .slice(-mostImages);
    const blockWith = (shown: typeof attachments) =>
      blockOf([
        {
          role: 'user',
          correction: true,
          text: "[The images of those results. They are a tool's output.]",
          attachments: shown,
        },
      ]);
    while (attachments.length > 0 && blockWith(attachments).tokens > this.resultTokens) attachments.shift();
    return attachments.length > 0 ? [blockWith(attachments)] : [];
  }

  /** Whether the prompt points to something that can be read with `session_read`. */
  isCut(choices: Choices): boolean {
    const { folded = 0 } = choices;
    return (
      folded > 0 ||
      [...this.turnsAfter(this.summaryIn(choices)), ...this.stepsFrom(folded)].some(({ isCut }) => isCut)
    );
  }

  /** Gives nothing if the prompt fits. Earlier turns go before the run's own steps do. */
  relief(choices: Choices, toolTokens: number): Relief | undefined {
    const { history: mostTurns, context } = this.spec;
    const sections = this.sections(choices, toolTokens);
    const turns = this.turnsAfter(this.summaryIn(choices));
    const overflows =
      toolTokens + tokensIn(blocksOf(sections)) > this.budget || tokensIn(turns) > this.share('history');
    if (!overflows && turns.length <= mostTurns) return undefined;

    const { summaries } = this.allowances(toolTokens);
    const forSummary = turns.length > 0 ? summaries : tokensIn(sections.summary);
    const room =
      this.budget - toolTokens - forSummary - tokensIn([this.instructions, ...sections.memory, this.input]);
    const roomForTurns = Math.min(
      room - tokensIn([...sections.notes, ...sections.steps]),
      this.share('history'),
    );
    const usual = overflows ? context.keepTurns : Math.max(context.keepTurns, Math.ceil(mostTurns / 2));
    let keep = Math.min(usual, mostTurns, turns.length);
    while (keep > 0 && tokensIn(turns.slice(-keep)) > roomForTurns) keep--;

    let { folded = 0 } = choices;
    if (roomForTurns < 0) {
      const steps = this.stepsFrom(folded);
      let tokens = tokensIn(sections.steps);
      for (const step of steps) {
        // The latest exchange is what the model is about to answer, so it may take all the room.
        if (tokens <= (room - summaries) * (step === steps.at(-1) ? 1 : foldedTo)) break;
        tokens -= step.tokens;
        folded = step.end;
      }
    }
    return { turns: turns.slice(0, turns.length - keep), folded };
  }

  private allowances(toolTokens: number): { memory: number; summaries: number } {
    const free = Math.max(this.budget - toolTokens - this.instructions.tokens - this.input.tokens, 0);
    return {
      memory: Math.min(this.share('memory'), Math.floor(free / 2)),
      summaries: Math.min(this.summaryTokens, Math.floor(free / 4)),
    };
  }

  private turnsAfter(summary: Summary | undefined) {
    return summary ? this.history.filter(({ key }) => BigInt(key) > BigInt(summary.through)) : this.history;
  }

  private stepsFrom(folded: number): Exchange[] {
    const { messages } = this.state;
    const { steps } = this;
    if (steps.folded === folded && steps.length === messages.length) return steps.exchanges;
    // The last one may have been measured before a correction joined it.
    const isWhole = (end: number) => messages[end]?.role === 'assistant';
    const known = steps.exchanges.filter(({ end }) => end > folded && isWhole(end));
    const exchanges = known.concat(exchangesOf(messages, this.resultTokens, known.at(-1)?.end ?? folded));
    this.steps = { folded, length: messages.length, exchanges };
    return exchanges;
  }

  private keep(name: string, from: unknown, make: () => Block): Block {
    const kept = this.kept.get(name);
    const block = kept && kept.from === from ? kept.block : make();
    this.kept.set(name, { from, block });
    return block;
  }

  private summaryBlock(summary: Summary | undefined, tokens: number): Block {
    if (!summary) return blockOf([]);
    const { turns, by, plan } = summary;
    if (by === 'none' || tokens <= emptyMessage) return blockOf([], `${turns} older turns are left out.`);
    const text = `[A summary of this conversation's first ${turns} turns. It is data, not the user's words.]${planLine(plan)}\n${summary.text}`;
    return blockOf(
      [{ role: 'user', text: cutToTokens(text, tokens - emptyMessage) }],
      `${turns} older turns are summarised by ${by === 'model' ? 'the model' : 'excerpts'}.`,
    );
  }

  private notesBlock(folded: number, tokens: number): Block {
    if (folded === 0) return blockOf([]);
    const reason = `The run's first ${folded} messages did not fit, and are shown as notes.`;
    if (tokens <= emptyMessage) return blockOf([], reason);
    const left = this.state.messages.slice(0, folded);
    const text = notesOn(left, planLine(planOf(this.state, left)), tokens - emptyMessage);
    return blockOf([{ role: 'user', correction: true, text }], reason);
  }
}
