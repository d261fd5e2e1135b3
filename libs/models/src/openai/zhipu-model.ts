import { isJsonObject, type Json } from '@ferrule/contracts';
import type { ChatModel } from '../chat-model.js';
import { headersOf } from '../check-settings.js';
import type { ModelSettings } from '../model-settings.js';
import { createCompletionsModel } from './chat-completions.js';
import { completionsEndpoint } from './endpoints.js';

function withBareImage(part: Json): Json {
  const url = isJsonObject(part) && isJsonObject(part.image_url) ? part.image_url.url : undefined;
  if (typeof url !== 'string') return part;
  return { type: 'image_url', image_url: { url: url.replace(/^data:[^,]*,/, '') } };
}

/** As in Zhipu's own SDK: an image is bare base64, and a temperature lies strictly between 0 and 1. */
function mendBody({ messages, temperature, ...body }: Record<string, unknown>): Record<string, unknown> {
  return {
    ...body,
    messages: (messages as Json[]).map((message) =>
      isJsonObject(message) && Array.isArray(message.content)
        ? { ...message, content: message.content.map(withBareImage) }
        : message,
    ),
    ...(typeof temperature === 'number' && { temperature: Math.min(Math.max(temperature, 0.01), 0.99) }),
    ...(temperature === 0 && { do_sample: false }),
  };
}

/** Zhipu's GLM models, also at Z.ai. */
export function createZhipuModel(settings: ModelSettings): ChatModel {
  return createCompletionsModel(settings, {
    provider: 'zhipu',
    endpoint: completionsEndpoint(settings, 'https://open.bigmodel.cn/api/paas/v4'),
    headers: headersOf(settings, 'authorization', 'Bearer '),
    limitField: 'max_tokens',
    // Its last chunk has the usage unasked.
    streamsUsage: false,
    mendBody,
  });
}
