import {
  censusOfBody,
  FerruleError,
  invalid,
  isJsonObject,
  type Json,
  type JsonObject,
  limits,
  operations,
  type PublicOperationName,
  tooLarge,
} from '@ferrule/contracts';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { parseLargeJson } from './parse-large-json.js';

export function requestSchemaOf(name: PublicOperationName): z.core.JSONSchema.JSONSchema {
  const { $schema, ...schema } = z.toJSONSchema(operations[name].request, { io: 'input' });
  return schema;
}

const fieldTypes = new Map<string, Map<string, unknown>>();

function typeOfField(name: PublicOperationName, field: string): unknown {
  let types = fieldTypes.get(name);
  if (!types) {
    const fields = Object.entries(requestSchemaOf(name).properties ?? {});
    fieldTypes.set(
      name,
      (types = new Map(fields.map(([key, schema]) => [key, typeof schema === 'object' && schema.type]))),
    );
  }
  return types.get(field);
}

/** Text that does not look like its field's type stays text, for the service to refuse by name. */
function coerce(text: string, type: unknown): Json {
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return (type === 'integer' || type === 'number') && /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text;
}

/**
 * An empty parameter, as in `?agent=&status=`, is one left out. An empty `userId` or `sessionId` is more likely
 * a caller's unset variable, and leaving it out would give them everybody's data.
 */
function isOptionalWhenEmpty(key: string): boolean {
  return !key.endsWith('Id');
}

/** The path's and the query's parameters as fields of the request. `metadata.team=x` is a field of an object. */
export function readParameters(name: PublicOperationName, request: FastifyRequest): JsonObject {
  const given = [request.query, request.params].flatMap((source) =>
    Object.entries(source as Record<string, string | string[]>),
  );
  const fields = new Map<string, Json>();
  const givenTwice = (key: string) =>
    invalid(`${name} request`, [{ path: [key.slice(0, 80)], message: 'is given twice' }]);
  for (const [key, text] of given) {
    if (Array.isArray(text) || fields.has(key)) throw givenTwice(key);
    const [, outer, inner] = /^(\w+)\.(.+)$/s.exec(key) ?? [];
    if (outer && inner && typeOfField(name, outer) === 'object') {
      const earlier = fields.get(outer) ?? {};
      if (!isJsonObject(earlier)) throw givenTwice(outer);
      fields.set(outer, { ...earlier, [inner]: text });
    } else if (text !== '' || !isOptionalWhenEmpty(key))
      fields.set(key, coerce(text, typeOfField(name, key)));
  }
  return Object.fromEntries(fields);
}

/** The body, refused as soon as it is known to pass the limit. The connection stays usable for the refusal. */
export async function* bodyOf(
  { raw, headers }: FastifyRequest,
  limit: number,
  advice?: string,
): AsyncGenerator<Buffer> {
  const declared = Number(headers['content-length']);
  if (declared > limit) throw tooLarge('The body', declared, limit, advice);
  let size = 0;
  try {
    for await (const chunk of raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > limit) throw tooLarge('The body so far', size, limit, advice);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof FerruleError ? error : new FerruleError('invalid', 'The body was cut off.');
  } finally {
    raw.resume();
  }
}

/** Counts more memory against the tenant until the request is answered, or throws `rate_limited`. */
export type Reserve = (bytes: number) => void;

/** The body as JSON, whatever its declared type. An empty one is an empty object. */
export async function readJson(
  request: FastifyRequest,
  reserve: Reserve,
  limit: number,
  advice?: string,
): Promise<Json> {
  const chunks: Buffer[] = [];
  for await (const chunk of bodyOf(request, limit, advice)) chunks.push(chunk);
  if (chunks.length === 0) return {};
  const body = Buffer.concat(chunks.splice(0));
  const census = censusOfBody(body);
  reserve(census.parsingBytes);
  return parseLargeJson(body, 'The body', census);
}

/** The request of an operation: the JSON body, whatever its declared type, with the parameters beside its fields. */
export async function readRequest(
  name: PublicOperationName,
  request: FastifyRequest,
  reserve: Reserve,
): Promise<JsonObject> {
  const parameters = readParameters(name, request);
  const advice = 'Store large content with POST /v1/blobs and pass the reference.';
  const body = request.method === 'GET' ? {} : await readJson(request, reserve, limits.httpBodyBytes, advice);
  if (!isJsonObject(body)) throw new FerruleError('invalid', 'The body must be a JSON object.');
  const clash = Object.keys(parameters).find(
    (field) => Object.hasOwn(body, field) && body[field] !== parameters[field],
  );
  if (clash)
    throw invalid(`${name} request`, [{ path: [clash], message: 'differs between the URL and the body' }]);
  return { ...body, ...parameters };
}
