import { expect, it } from 'vitest';
import { contentOf } from '../a2a/messages.js';
import { inputOf } from '../openai/conversation.js';
import { parseLargeJson } from './parse-large-json.js';

const manyValues = JSON.stringify(Array(600_000).fill(0));

it('takes long strings, whatever they hold', () => {
  const value = { path: 'C:\\', text: `"${manyValues}"` };
  expect(parseLargeJson(Buffer.from(JSON.stringify(value)))).toEqual(value);
});

it('calls a long string with raw line breaks invalid, not too large', () => {
  const wrapped = `{"file":"${`${'A'.repeat(76)}\n`.repeat(20_000)}"}`;
  expect(() => parseLargeJson(Buffer.from(wrapped))).toThrow('is not valid JSON');
});

it.each([
  ['a body of many lines', () => parseLargeJson(Buffer.from(manyValues.replaceAll(',', ',\n')))],
  ['a body', () => parseLargeJson(Buffer.from(`["\\\\",${manyValues}]`))],
  ['a body, as empty strings', () => parseLargeJson(Buffer.from(JSON.stringify(Array(600_000).fill(''))))],
  [
    'a chat message',
    () =>
      inputOf([{ role: 'user', content: [{ type: 'text', text: manyValues }] }], {
        input: { type: 'array' },
      }),
  ],
  ['an A2A text part', () => contentOf({ parts: [{ text: manyValues }] } as never, true)],
])('refuses more values than an ordinary body could hold: in %s', (_, read) => {
  expect(read).toThrow(expect.objectContaining({ code: 'too_large' }));
});
