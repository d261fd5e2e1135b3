import type { AgentSpec, BlobReference, ToolSummary } from '@ferrule/contracts';
import { cutToTokens, estimateTokens, type Message } from '@ferrule/models';
import { pictureTokens } from '@ferrule/service';

/** A message whose attachments are not read yet. */
export type Draft = Message & { attachments?: BlobReference[] };

/** Messages that are kept or left out together. */
export interface Block {
  messages: Draft[];
  tokens: number;
  /** Why it is as it is, for `runs.context`. */
  reasons: string[];
}

export const assumedWindow = 128_000;
/** A message's role and separators, and for a call or a result, its id. */
const perMessage = 8;
const perCall = 24;

function attachmentTokens({ mediaType, size }: BlobReference): number {
  if (mediaType.startsWith('image/')) return pictureTokens;
  return /^text\/|json|xml|yaml/.test(mediaType)
    ? Math.ceil(size / 3)
    : Math.min(Math.ceil(size / 30), 30_000);
}

const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0);

export function tokensOf(message: Draft): number {
  if (message.role !== 'assistant') {
    const extra = message.role === 'tool' ? perCall : sum(message.attachments?.map(attachmentTokens) ?? []);
    return perMessage + estimateTokens(message.text) + extra;
  }
  const calls = message.calls.map(
    (call) => perCall + estimateTokens(call.tool + JSON.stringify(call.arguments)),
  );
  return perMessage + sum(calls) + sum(message.parts.map(({ text }) => estimateTokens(text)));
}

export function blockOf(messages: Draft[], ...reasons: string[]): Block {
  return { messages, tokens: sum(messages.map(tokensOf)), reasons };
}

export const tokensIn = (blocks: readonly Block[]): number => sum(blocks.map(({ tokens }) => tokens));

/** Every step lists them all, and `flatMap` takes several times as long. */
export function messagesIn(blocks: readonly Block[]): Draft[] {
  const all: Draft[] = [];
  for (const { messages } of blocks) for (const message of messages) all.push(message);
  return all;
}

export function toolTokens(tools: readonly ToolSummary[]): number {
  // JSON's punctuation comes in runs, which tokenizers join.
  const textOf = ({ name, description, input }: ToolSummary) =>
    name + description + JSON.stringify(input).replace(/["{}[\]:,]+/g, ',');
  return sum(tools.map((tool) => 2 * perMessage + estimateTokens(textOf(tool))));
}

/** What the prompt may take: the window, less the room for the reply. */
export function budgetOf(window: number, { maxOutputTokens }: AgentSpec): number {
  return window - Math.floor(Math.min(maxOutputTokens ?? Math.min(window / 8, 8192), window / 2));
}

/** The start of a text, on one line. */
export function excerpt(text: string, tokens: number): string {
  const flat = text
    .slice(0, tokens * 16)
    .replace(/\s+/g, ' ')
    .trim();
  const start = cutToTokens(flat, tokens);
  return start.length < flat.length || text.length > tokens * 16 ? `${start}…` : start;
}

/** As many of the last lines as fit. */
export function lastLines(lines: readonly string[], tokens: number): string[] {
  let left = tokens;
  return lines.slice(lines.findLastIndex((line) => (left -= estimateTokens(line) + 1) < 0) + 1);
}
