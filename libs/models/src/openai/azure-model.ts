import { FerruleError } from '@ferrule/contracts';
import type { ChatModel } from '../chat-model.js';
import { headersOf } from '../check-settings.js';
import type { ModelSettings } from '../model-settings.js';
import { createCompletionsModel } from './chat-completions.js';
import { azureEndpoint, isDated } from './endpoints.js';

/** Earlier versions refuse `max_completion_tokens` and `stream_options`. */
const firstModernVersion = '2024-09-01';

/** Speaks Chat Completions to a deployment of an Azure OpenAI resource. */
export function createAzureModel(settings: ModelSettings): ChatModel {
  const { baseUrl, model, apiVersion = '' } = settings;
  if (baseUrl === undefined) {
    throw new FerruleError(
      'invalid',
      `The Azure model ${model} needs a base URL: its resource's endpoint, such as https://NAME.openai.azure.com.`,
    );
  }

  const modern = !isDated(apiVersion) || apiVersion >= firstModernVersion;
  return createCompletionsModel(settings, {
    provider: 'azure.ai.openai',
    endpoint: azureEndpoint(settings, 'chat/completions'),
    headers: headersOf(settings, 'api-key'),
    // A deployment's name does not tell whether it is a reasoning model, which refuses `max_tokens`.
    limitField: modern ? 'max_completion_tokens' : 'max_tokens',
    streamsUsage: modern,
  });
}
