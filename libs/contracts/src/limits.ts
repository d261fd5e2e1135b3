import { FerruleError } from './errors.js';

const KiB = 1024;
const MiB = 1024 * KiB;

/** Every fixed limit of the public contract. docs/limits.md lists them for users. */
export const limits = {
  /** NATS's default `max_payload`, headers included. */
  messageBytes: MiB,
  /** A message between services, which travels as a blob above `messageBytes`. */
  spilledMessageBytes: 16 * MiB,
  httpBodyBytes: MiB,
  /** The body of a chat completion or an A2A message, which holds its files in base64. */
  bodyWithFilesBytes: 28 * MiB,
  /** The files within one A2A reply. Further ones are given by address. */
  inlineArtifactsBytes: 4 * MiB,
  /** The bodies of unanswered requests in one process: of one tenant, and of all. */
  openTenantBytes: 64 * MiB,
  openBytes: 256 * MiB,
  /** On one stream of a tenant. */
  consumers: 100,
  jsonDepth: 64,
  /** The objects and lists, and all the values, in JSON that may be larger than a message. */
  jsonContainers: 1_000_000,
  jsonValues: 2_000_000,
  /** A file of definitions, scenarios or configuration. */
  yamlFileBytes: 4 * MiB,
  /** What the lexer gives: about eight for a line. Each takes hundreds of bytes while a text is parsed. */
  yamlTokens: 1_500_000,
  inputBytes: 512 * KiB,
  /** A larger output becomes a blob reference. */
  inlineOutputBytes: 512 * KiB,
  /** How many runs, from the newest on, one page of a search for text looks at, and one set of statistics. */
  runsInSearch: 2000,
  runsInStatistics: 50_000,
  metadataBytes: 16 * KiB,
  definitionBytes: 256 * KiB,
  argumentsBytes: 512 * KiB,
  /** Arguments or a result that a person writes. */
  decisionBytes: 128 * KiB,
  modelReplyBytes: 4 * MiB,
  embeddingReplyBytes: 32 * MiB,
  callsPerTurn: 128,
  /** The items of a workflow step's `forEach`. */
  stepItems: 1000,
  /** The sum of a workflow step's inputs, and likewise of its results. */
  stepBytes: 8 * MiB,
  /** The sum of the inputs of all of a workflow's steps, and likewise of their results. */
  workflowBytes: 32 * MiB,
  /** All the text and lists that a condition, or the expressions of one step, build on the way. */
  expressionBytes: 32 * MiB,
  conditionMs: 250,
  /** For the expressions of one step together, the conditions on one call together, and a check against a schema. */
  evaluationMs: 1000,
  /** A larger result is a reference in a run's task state. */
  inlineResultBytes: 8 * KiB,
  documentChunks: 50_000,
  memoryCharacters: 8000,
  memoryMetadataBytes: 4 * KiB,
  memoriesAtOnce: 1000,
  profileBytes: 16 * KiB,
  skillBytes: 64 * KiB,
  /** Of one user, one agent or the tenant. */
  skills: 100,
  noteBytes: 128 * KiB,
  vaultFiles: 2000,
  vaultNotesBytes: 8 * MiB,
  vaultImageBytes: 10 * MiB,
  vaultImagesBytes: 256 * MiB,
  attachments: 16,
  attachmentsBytes: 20 * MiB,
  imageBytes: 20 * MiB,
  /** The images that are recognised in one run's text. */
  imagesInText: 8,
  blobBytes: 64 * MiB,
  /** In base64, a part still fits one message. */
  blobPartBytes: 512 * KiB,
  /** What a model sees of one tool result, unless the tool sets its own cap. */
  toolOutputBytes: 32 * KiB,
  /** Fits one message even if JSON writes every character as six bytes. */
  maxToolOutputBytes: 128 * KiB,
  credentialBytes: 8 * KiB,
  /** An identity provider's discovery document, and likewise its keys. */
  oidcReplyBytes: MiB,
  httpToolResponseBytes: 8 * MiB,
  toolsetTools: 512,
  /** The schema of a tool that a server lists. */
  listedSchemaBytes: 64 * KiB,
  mcpMessageBytes: 32 * MiB,
  /** The values in the `content` of one result. */
  mcpContentValues: 20_000,
  openApiJsonBytes: 16 * MiB,
  openApiYamlBytes: 4 * MiB,
  openApiYamlDepth: 200,
  /** An operation's schema loses detail to stay near this. */
  openApiSchemaBytes: 16 * KiB,
  /** A larger field of a run event is cut. */
  eventFieldBytes: 256 * KiB,
  pageItems: 500,
  /** A page ends early at this size, so that it fits one message. */
  pageBytes: 768 * KiB,
  /** One run with its journal, or one definition with its versions, in an export. */
  exportRecordBytes: 32 * MiB,
  waitMs: 300_000,
  toolTimeoutMs: 6 * 3_600_000,
} as const;

export function describeBytes(bytes: number): string {
  if (bytes % MiB === 0) return `${bytes / MiB} MiB`;
  return bytes % KiB === 0 ? `${bytes / KiB} KiB` : `${bytes} bytes`;
}

export function tooLarge(what: string, size: number, limit: number, advice = ''): FerruleError {
  const message = `${what} is ${size} bytes; the limit is ${describeBytes(limit)}. ${advice}`.trim();
  return new FerruleError('too_large', message, { details: { size, limit } });
}
