import type { ChatModel } from '../chat-model.js';
import { headersOf } from '../check-settings.js';
import type { ModelSettings } from '../model-settings.js';
import { createCompletionsModel } from './chat-completions.js';
import { completionsEndpoint } from './endpoints.js';

/** These refuse `max_tokens`, while many other servers know nothing else. */
const openAiReasoningModels = /^(ft:)?(o\d|gpt-[5-9])/;

/** Speaks Chat Completions to OpenAI or any compatible server. */
export function createOpenAiModel(settings: ModelSettings): ChatModel {
  return createCompletionsModel(settings, {
    provider: 'openai',
    endpoint: completionsEndpoint(settings, 'https://api.openai.com/v1'),
    headers: headersOf(settings, 'authorization', 'Bearer '),
    limitField: openAiReasoningModels.test(settings.model) ? 'max_completion_tokens' : 'max_tokens',
    streamsUsage: true,
  });
}
