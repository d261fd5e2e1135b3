import { FerruleError } from '@ferrule/contracts';
import { encodingOf } from '@ferrule/service/settings';
import { TextDecoder } from 'node:util';
import { mostTextBytes, overTextLimit } from './standard-input.js';

/** The lines of a stream of UTF-8 or UTF-16, as they come. Throws `too_large` for one that does not end. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  const decode = (chunk?: Uint8Array) => {
    try {
      decoder ??= new TextDecoder(encodingOf(chunk ?? new Uint8Array()), { fatal: true });
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new FerruleError('invalid', `${name} is not UTF-8 or UTF-16 text.`);
    }
  };
  let rest = '';
  for await (const chunk of stream) {
    const lines = (rest + decode(chunk)).split(/\r*\n/);
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length > mostTextBytes) throw overTextLimit(`${name} has a line that`);
  }
  if ((rest += decode())) yield rest;
}
