import { type Configuration, isJsonObject, type Json, limits } from '@ferrule/contracts';
import { defineTool, defineToolset, ToolError, type Toolset } from '@ferrule/sdk';
import { z } from 'zod';
import { seenBy } from './seen-by.js';

export interface ConfigPorts {
  configuration: Configuration;
  /** Its JSON Schema. */
  schema: object;
  /** Removes known secrets, and whatever is shaped like one. */
  redact: (text: string) => string;
}

const mark = '[redacted]';
/** An operator may have written a secret anywhere within these, in any shape. */
const freeForm = ['headers', 'options', 'args', 'env'];

function hidden(value: Json): Json {
  return isJsonObject(value) ? Object.fromEntries(Object.keys(value).map((name) => [name, mark])) : mark;
}

function redacted(value: Json, redact: ConfigPorts['redact']): Json {
  if (typeof value === 'string') {
    const isUrl = /^[a-z][\w+.-]*:\/\//i.test(value);
    return redact(isUrl ? value.replace(/(:\/\/).*@/s, `$1${mark}@`).replace(/\?.*/s, `?${mark}`) : value);
  }
  if (Array.isArray(value)) return value.map((item) => redacted(item, redact));
  if (!isJsonObject(value)) return value;
  const fieldOf = ([name, field]: [string, Json]) =>
    [
      name,
      freeForm.includes(name) && typeof field === 'object' ? hidden(field) : redacted(field, redact),
    ] as const;
  return Object.fromEntries(Object.entries(value).map(fieldOf));
}

function follow(
  start: Json,
  path: string,
  childrenOf: (value: Json) => Record<string, Json>,
  other?: (value: Json) => Json | undefined,
): Json {
  return path
    .split('.')
    .filter(Boolean)
    .reduce((value, name) => {
      const children = childrenOf(value);
      const child = Object.hasOwn(children, name) ? children[name] : other?.(value);
      if (child === undefined)
        throw new ToolError(
          `There is no "${name}" there. There is: ${Object.keys(children).join(', ') || 'nothing'}.`,
        );
      return child;
    }, start);
}

const fieldsOf = (value: Json | undefined): Record<string, Json> =>
  typeof value === 'object' && value !== null ? Object.fromEntries(Object.entries(value)) : {};
const asJson = (value: object) => JSON.parse(JSON.stringify(value)) as Json;

/** `config_get` and `config_schema`. */
export function configToolset({ configuration, schema, redact }: ConfigPorts): Toolset {
  const input = z.strictObject({
    path: z.string().max(500).default('').describe('Names with dots between, such as runs.lease.'),
  });
  const get = defineTool({
    name: 'get',
    description:
      "Read this Ferrule's configuration (ferrule.yaml with its defaults), or a part of it. Secrets are redacted.",
    effect: 'read',
    input,
    execute({ path }, { tenant }) {
      return follow(redacted(asJson(seenBy(tenant, configuration)), redact), path, fieldsOf);
    },
  });
  const describe = defineTool({
    name: 'schema',
    description:
      "Read the JSON Schema of Ferrule's configuration, or of a part of it: its fields, their meaning and defaults.",
    effect: 'read',
    maxOutputBytes: limits.maxToolOutputBytes,
    input,
    execute: ({ path }) =>
      follow(
        asJson(schema),
        path,
        (value) => fieldsOf(fieldsOf(value).properties),
        (value) => {
          const { additionalProperties, items } = fieldsOf(value);
          return [additionalProperties, items].find(isJsonObject);
        },
      ),
  });
  return defineToolset('config', [get, describe]);
}
