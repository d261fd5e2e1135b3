import {
  FerruleError,
  functionNamesFor,
  hasCode,
  jsonBytes,
  JsonObject,
  limits,
  messageOf,
} from '@ferrule/contracts';
import type { FerruleClient } from '@ferrule/sdk';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { type ConnectionFlags, withClientUntilInterrupted } from '../connection.js';
import { exitCode } from '../exit-codes.js';
import { counted, table } from '../terminal/layout.js';
import { note, printResult } from '../terminal/output.js';
import { ProgressLine } from '../terminal/progress.js';
import { depth } from './metrics.js';
import { badLine, shapedLines } from './read-records.js';

const Name = z.string().trim().min(1);
const Tool = z.object({ name: Name, description: z.string(), parameters: JsonObject.optional() });
const Question = z.object({ question: z.string().trim().min(1), expected: Name });
const toolsAtOnce = 50;

interface Declared {
  original: string;
  declaration: { name: string; description: string; input?: JsonObject };
}

async function readFolder(folder: string) {
  const [toolsPath, questionsPath] = [join(folder, 'tools.jsonl'), join(folder, 'questions.jsonl')];
  const tools = new Map<string, z.infer<typeof Tool>>();
  for await (const [tool, line] of shapedLines(toolsPath, Tool)) {
    if (tools.has(tool.name)) throw badLine(toolsPath, line, `the name "${tool.name}" is used twice.`);
    tools.set(tool.name, tool);
  }
  const questions: z.infer<typeof Question>[] = [];
  for await (const [question, line] of shapedLines(questionsPath, Question)) {
    if (!tools.has(question.expected))
      throw badLine(questionsPath, line, `there is no tool "${question.expected}".`);
    questions.push(question);
  }
  if (questions.length === 0) throw new FerruleError('invalid', `${questionsPath} has no question.`);
  const names = functionNamesFor([...tools.keys()]);
  const declared = [...tools.values()].map(({ name, description, parameters }, index) => ({
    original: name,
    declaration: { name: names[index] ?? name, description, input: parameters },
  }));
  return { declared, questions };
}

/** Holds the tools in Toolsets that nobody serves, so that none can be called. */
class Shelf {
  readonly originals = new Map<string, string>();
  readonly refused: { name: string; reason: string }[] = [];
  private readonly prefix = `eval${randomBytes(4).toString('hex')}`;
  private readonly toolsets: string[] = [];

  constructor(
    private readonly client: FerruleClient,
    private readonly signal: AbortSignal,
  ) {}

  /** Halves a batch that is refused, until the tools at fault stand alone. */
  async put(tools: Declared[]): Promise<void> {
    this.signal.throwIfAborted();
    const name = `${this.prefix}x${this.toolsets.length}`;
    const spec = { nats: { tools: tools.map(({ declaration }) => declaration) } };
    try {
      if (tools.length > 1 && (tools.length > toolsAtOnce || jsonBytes(spec) > limits.definitionBytes / 2))
        throw new FerruleError('too_large', 'Too many for one Toolset.');
      await this.client.call('definitions.apply', {
        apiVersion: 'ferrule/v1',
        kind: 'Toolset',
        metadata: { name },
        spec,
      });
      this.toolsets.push(name);
      for (const { original, declaration } of tools)
        this.originals.set(`${name}_${declaration.name}`, original);
    } catch (error) {
      if (!hasCode(error, 'invalid', 'too_large')) throw error;
      if (tools.length === 1) this.refused.push({ name: tools[0]?.original ?? '', reason: messageOf(error) });
      else
        for (const half of [tools.slice(0, tools.length >> 1), tools.slice(tools.length >> 1)])
          await this.put(half);
    }
  }

  async clear(): Promise<void> {
    for (const name of this.toolsets) await this.client.call('definitions.delete', { kind: 'Toolset', name });
  }
}

export async function evaluateTools(folder: string, flags: ConnectionFlags): Promise<void> {
  const { declared, questions } = await readFolder(folder);
  const progress = new ProgressLine(flags);
  await withClientUntilInterrupted(flags, async (client, signal) => {
    const shelf = new Shelf(client, signal);
    const ranks: number[] = [];
    try {
      await shelf.put(declared);
      for (const { question, expected } of questions) {
        signal.throwIfAborted();
        progress.bar(ranks.length / questions.length, 'Searching');
        const { items } = await client.call('tools.list', { query: question.slice(0, 1500), limit: depth });
        ranks.push(items.findIndex(({ name }) => shelf.originals.get(name) === expected));
      }
    } finally {
      progress.clear();
      await shelf.clear();
    }
    const within = (count: number) => ranks.filter((rank) => rank >= 0 && rank < count).length / ranks.length;
    const { refused, originals } = shelf;
    const result = {
      tools: declared.length,
      loaded: originals.size,
      refused,
      questions: ranks.length,
      depth,
    };
    const [first, recall] = [within(1), within(depth)];
    const heading = `${counted(ranks.length, 'question')}, ${originals.size} of ${counted(declared.length, 'tool')} loaded`;
    const rows = table([
      ['RECALL@1', `RECALL@${depth}`],
      [first.toFixed(4), recall.toFixed(4)],
    ]);
    printResult(flags, { ...result, first, recall }, [heading, ...rows].join('\n'));
    for (const { name, reason } of refused) note(`${name} was not loaded. ${reason}`, 'red');
    if (refused.length > 0) process.exitCode = exitCode.failed;
  });
}
