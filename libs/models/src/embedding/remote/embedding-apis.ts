import { z } from 'zod';
import { ModelError } from '../../chat-model.js';
import { endpointOf, headersOf } from '../../check-settings.js';
import { azureEndpoint } from '../../openai/endpoints.js';
import type { EmbeddingSettings } from '../embedder.js';

export interface EmbeddingApi {
  endpoint: URL;
  headers: Record<string, string>;
  /** Unless `maxTokens` is set. */
  window: number;
  /** The most in one request. */
  batch: { texts: number; tokens: number };
  body(input: readonly string[], purpose: 'query' | 'document'): object;
  reply: z.ZodType<{ index: number; embedding: number[] }[]>;
}

const vector = z.array(z.number());
const indexed = z
  .object({ data: z.array(z.object({ index: z.int().optional(), embedding: vector })) })
  // Gemini's compatible endpoint leaves out an index of 0.
  .transform(({ data }) => data.map(({ index = 0, embedding }) => ({ index, embedding })));

function openai(settings: EmbeddingSettings): EmbeddingApi {
  const { model, dimensions, baseUrl = 'https://api.openai.com/v1' } = settings;
  return {
    endpoint: endpointOf({ model, baseUrl }, (base) => `${base.replace(/\/embeddings$/, '')}/embeddings`),
    headers: headersOf(settings, 'authorization', 'Bearer '),
    window: model.startsWith('text-embedding-') ? 8191 : 512,
    // Compatible servers take fewer than OpenAI: Text Embeddings Inference takes 32.
    batch: { texts: settings.baseUrl ? 32 : 256, tokens: 250_000 },
    body: (input) => ({ model, input, dimensions, encoding_format: 'float' }),
    reply: indexed,
  };
}

function azure(settings: EmbeddingSettings): EmbeddingApi {
  const { model, baseUrl } = settings;
  if (!baseUrl) {
    const example = 'https://NAME.openai.azure.com';
    throw new ModelError('rejected', `The Azure model ${model} needs a base URL, such as ${example}.`);
  }
  const endpoint = azureEndpoint(settings, 'embeddings');
  const batch = { texts: 256, tokens: 100_000 };
  return { ...openai(settings), endpoint, headers: headersOf(settings, 'api-key'), window: 8191, batch };
}

function ollama(settings: EmbeddingSettings): EmbeddingApi {
  const { model, dimensions, baseUrl = 'http://127.0.0.1:11434' } = settings;
  return {
    endpoint: endpointOf(
      { model, baseUrl },
      (base) => `${base.replace(/\/(v1|api(\/embed)?)$/, '')}/api/embed`,
    ),
    headers: headersOf(settings, 'authorization', 'Bearer '),
    window: 512,
    batch: { texts: 32, tokens: 16_000 },
    body: (input) => ({ model, input, dimensions, truncate: true }),
    reply: z
      .object({ embeddings: z.array(vector) })
      .transform(({ embeddings }) => embeddings.map((embedding, index) => ({ index, embedding }))),
  };
}

function voyage(settings: EmbeddingSettings): EmbeddingApi {
  const { model, dimensions, baseUrl = 'https://api.voyageai.com/v1' } = settings;
  return {
    ...openai({ ...settings, baseUrl }),
    window: 4000,
    batch: { texts: 128, tokens: 120_000 },
    body: (input, purpose) => ({
      model,
      input,
      input_type: purpose,
      output_dimension: dimensions,
      truncation: true,
    }),
  };
}

export const embeddingApis = { openai, azure, ollama, voyage };
