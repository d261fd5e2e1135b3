import {
  describeExcess,
  excessOf,
  FerruleError,
  isJsonObject,
  type JsonObject,
  limits,
  messageOf,
  tooLarge,
} from '@ferrule/contracts';
import { setImmediate } from 'node:timers/promises';

const holding = (excess: string) => new FerruleError('too_large', `The OpenAPI document holds ${excess}.`);

/** In steps, since a large document takes seconds and the runner has leases to renew. */
async function parseYaml(text: string): Promise<unknown> {
  const { parseYamlInSteps } = await import('@ferrule/contracts/bounded-yaml');
  const steps = parseYamlInSteps(text, {
    depth: limits.openApiYamlDepth,
    tooManyTokens: () => holding(describeExcess(limits.yamlTokens, 'tokens of YAML')),
    tooDeep: () => holding(`YAML nested deeper than ${limits.openApiYamlDepth} levels`),
  });
  let step = steps.next();
  for (; !step.done; step = steps.next()) await setImmediate();
  const [document] = step.value;
  const [error] = document?.errors ?? [];
  if (error) throw new Error(`${error.message}, on line ${text.slice(0, error.pos[0]).split('\n').length}`);
  return document?.toJS({ maxAliasCount: 1000 });
}

function decode(bytes: Uint8Array): string {
  const start = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[start] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('The OpenAPI document is not UTF-8 or UTF-16 text.');
  }
}

async function parseText(text: string): Promise<unknown> {
  const isJson = /^\s*\{\s*"/.test(text);
  const [size, limit] = [Buffer.byteLength(text), isJson ? limits.openApiJsonBytes : limits.openApiYamlBytes];
  if (size > limit) throw tooLarge(`The OpenAPI document, in ${isJson ? 'JSON' : 'YAML'},`, size, limit);
  const excess = isJson && excessOf(text);
  if (excess) throw holding(excess);
  try {
    return isJson ? JSON.parse(text) : await parseYaml(text.replace(/\r\n?/g, '\n'));
  } catch (cause) {
    if (cause instanceof FerruleError) throw cause;
    const message = `The OpenAPI document is not valid ${isJson ? 'JSON' : 'YAML'}: ${messageOf(cause)}`;
    throw new Error(message, { cause });
  }
}

/** Throws for anything but OpenAPI 3. */
export async function parseDocument(source: Uint8Array | string | JsonObject): Promise<JsonObject> {
  const given = source instanceof Uint8Array ? decode(source) : source;
  const document = typeof given === 'string' ? await parseText(given) : given;
  if (isJsonObject(document) && document.swagger !== undefined)
    throw new Error('The document is Swagger 2. Convert it to OpenAPI 3.');
  if (!isJsonObject(document) || !/^"?3\b/.test(JSON.stringify(document.openapi ?? null)))
    throw new Error('The document is not OpenAPI 3: it has no `openapi: 3.x` field.');
  return document;
}
