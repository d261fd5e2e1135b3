import { FerruleError, type JsonObject } from '@ferrule/contracts';
import type { ModelSettings } from './model-settings.js';

export type Target = Pick<ModelSettings, 'model' | 'baseUrl' | 'apiKey' | 'headers'>;

/** The base URL, with its path changed to that of the provider's operation. */
export function endpointOf({ baseUrl = '', model }: Target, toPath: (base: string) => string): URL {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new FerruleError('invalid', `The base URL of the model ${model} must be an http or https URL.`);
  }
  url.pathname = toPath(url.pathname.replace(/\/+$/, ''));
  return url;
}

/** The configured headers in lower case, and the API key under `keyHeader` unless one of them replaces it. */
export function headersOf(settings: Target, keyHeader: string, scheme = ''): Record<string, string> {
  const { apiKey = '', headers = {}, model } = settings;
  const all: Record<string, string> = apiKey.trim() ? { [keyHeader]: scheme + apiKey.trim() } : {};
  for (const [name, value] of Object.entries(headers)) all[name.toLowerCase()] = value.trim();
  for (const [name, value] of Object.entries(all)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || !/^[ -~]*$/.test(value)) {
      const what = name === keyHeader ? 'API key' : `header "${name}"`;
      throw new FerruleError(
        'invalid',
        `The ${what} of the model ${model} has a character that HTTP forbids.`,
      );
    }
  }
  return all;
}

/** `reserved` are the fields that carry the conversation. Tools that the provider ran would avoid the gate. */
export function optionsOf({ options = {}, model }: ModelSettings, reserved: readonly string[]): JsonObject {
  const taken = reserved.find((name) => name in options);
  if (taken) throw new FerruleError('invalid', `The options of the model ${model} may not set "${taken}".`);
  return options;
}

/** A request's body over the configured options, which fill only what it leaves undefined. */
export function overOptions(options: JsonObject, body: object): Record<string, unknown> {
  const given = Object.entries(body).filter(([, value]) => value !== undefined);
  return { ...options, ...Object.fromEntries(given) };
}
