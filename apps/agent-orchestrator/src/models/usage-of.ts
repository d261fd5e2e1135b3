import type { Price, Usage } from '@ferrule/contracts';
import type { ChatReply, ChatRequest } from '@ferrule/models';
import { costOf } from '@ferrule/service';

function tokensByLength(value: unknown): number {
  return Math.ceil(
    JSON.stringify(value, (key, field: unknown) => (key === 'files' ? undefined : field)).length / 4,
  );
}

/** Where a server reports no usage, tokens are estimated, so that the token limit holds, and the cost is unknown. */
export function usageOf(
  { usage, parts, calls }: ChatReply,
  { messages, tools }: Pick<ChatRequest, 'messages' | 'tools'>,
  price?: Price,
): Usage {
  if (!usage) {
    return {
      steps: 1,
      inputTokens: tokensByLength([messages, tools]),
      outputTokens: tokensByLength([parts, calls]),
      cachedInputTokens: 0,
      cost: null,
    };
  }
  const { inputTokens, outputTokens, cachedInputTokens } = usage;
  return {
    steps: 1,
    inputTokens,
    outputTokens,
    cachedInputTokens,
    cost: price ? costOf(usage, price) : null,
  };
}
