import { z } from 'zod';
import { durationBetween } from './duration.js';
import { AnyHttpUrl } from './http-fields.js';

const local = {
  path: z
    .string()
    .min(1)
    .optional()
    .describe('For `local`: a folder with the files, instead of fetching `model`.'),
  file: z.string().min(1).optional().describe('For `local`: the ONNX file within it.'),
  maxTokens: z
    .int()
    .min(16)
    .optional()
    .describe("The model's window. Read from a local model unless stated."),
};

/** The fields of an entry under `embeddings` in `ferrule.yaml`, but for its key. */
export const embeddingFields = {
  provider: z.enum(['local', 'openai', 'azure', 'ollama', 'voyage']),
  model: z.string().min(1).describe("The provider's name for it, or for `local` its name on Hugging Face."),
  ...local,
  pooling: z.enum(['mean', 'cls']).optional(),
  baseUrl: AnyHttpUrl.optional(),
  apiVersion: z.string().min(1).optional(),
  dimensions: z.int().min(1).max(4000).optional().describe('Asks the provider for shorter vectors.'),
  queryPrefix: z.string().optional(),
  documentPrefix: z.string().optional(),
  scripts: z
    .array(z.string().regex(/^[A-Z][A-Za-z_]+$/, 'must be a Unicode script such as Latin or Han'))
    .optional()
    .describe('Those that the model knows. Text in others is searched by keyword. All unless stated.'),
  timeout: durationBetween(1, 3_600_000).default('2m'),
};

export const RerankerConfiguration = z.strictObject({
  model: z.string().min(1).describe("A cross-encoder's name on Hugging Face."),
  ...local,
});
export type RerankerConfiguration = z.infer<typeof RerankerConfiguration>;
