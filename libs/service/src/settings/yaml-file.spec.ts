import { FerruleError } from '@ferrule/contracts';
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { readConfiguration } from './read-configuration.js';
import { readNamedFile } from './read-file.js';
import { parseYamlFile } from './yaml-file.js';

const read = (text: string) => parseYamlFile(Buffer.from(text), 'a.yaml');

it.for([
  ['```yaml\na: 1\n```', 'a.yaml:1: is the fence'],
  ['// Mine\n{\n"a": 1\n}', 'a.yaml:1: is a comment'],
  ['a:\u00A01\nb: 2', 'a.yaml:1: holds a no-break space'],
  ['a:\n\u00A0\u00A0b: 2', 'a.yaml:2: holds a no-break space'],
  ['a: 1\nb: [*_read]', /a.yaml:2: .* in quotes/],
  ['a:\n  b: 1\n  "b": 2', 'a.yaml:3: Map keys must be unique'],
] as const)('names the cause in %j', ([text, problem]) => {
  expect(() => read(text)).toThrow(problem);
});

it('keeps no-break spaces and fences within text, and drops what only holds anchors', () => {
  const [source] = read('$schema: s\nx-text: &text |\n  ```\n  \u00A0a:\u00A0b\nc: *text');
  expect(source!.value).toEqual({ c: '```\n\u00A0a:\u00A0b\n' });
});

it('finds a merged field where it is written, and an own one before that', () => {
  const [source] = read('x-a: &a\n  b: 1\n  c: 1\nd:\n  <<: [*a]\n  c: 2');
  const problems = ['b', 'c'].map((field) => ({ path: ['d', field], message: 'no' }));
  const located = source!.locate(new FerruleError('invalid', '', { details: { problems } }));
  expect(located).toHaveProperty('message', 'a.yaml:2: d.b: no\na.yaml:6: d.c: no');
});

it('refuses too many levels, tokens or bytes before it builds anything', () => {
  expect(read(`${'['.repeat(64)}a${']'.repeat(64)}`)).toHaveLength(1);
  expect(() => read(`#\n${'- '.repeat(50_000)}a`)).toThrow('a.yaml:2: is nested deeper than 64 levels');
  expect(() => read(`[${'{},'.repeat(500_000)}]`)).toThrow('a.yaml holds over 1,500,000 tokens');
  expect(() => readNamedFile(fileURLToPath(import.meta.url), 1024)).toThrow('the limit is 1 KiB');
});

it('refuses a configuration that is too large without reading it', () => {
  const folder = mkdtempSync(join(tmpdir(), 'ferrule-yaml-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'ferrule.yaml');
  writeFileSync(file, '');
  // A sparse file, larger than Node can read.
  truncateSync(file, 2 ** 31);
  expect(() => readConfiguration(file)).toThrow('is 2147483648 bytes; the limit is 4 MiB');
});

it('drops a byte-order mark only where a file may have started', () => {
  const joined = Buffer.from('\uFEFFa: "x\u2028\uFEFF"\n\uFEFF---\nb: 1\n');
  expect(parseYamlFile(joined, 'a.yaml').map(({ value }) => value)).toEqual([
    { a: 'x\u2028\uFEFF' },
    { b: 1 },
  ]);
});
