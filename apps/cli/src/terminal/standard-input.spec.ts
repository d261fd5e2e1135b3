import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { readDefinitions } from '../definitions/read-definitions.js';
import { readInput } from '../runs/read-input.js';
import { collect } from './layout.js';
import { linesOf } from './lines.js';
import { mostTextBytes } from './standard-input.js';
import { textOf } from './values.js';

const pipe = (chunks: Iterable<Buffer>) =>
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(chunks));

function* endless() {
  for (;;) yield Buffer.alloc(mostTextBytes / 4, 'y');
}

afterEach(() => vi.restoreAllMocks());

it.each([
  ['a value', () => textOf('-')],
  ["a run's input", () => readInput([])],
  ['definitions', () => readDefinitions(['-'])],
  ['a line', () => collect(linesOf(process.stdin, 'Standard input'))],
])('stops reading %s from a pipe that never ends', async (_what, read) => {
  pipe(endless());
  await expect(read()).rejects.toThrow(/^Standard input .*is over the limit of 4 MiB/);
});

it('reads a pipe up to the limit', async () => {
  pipe([Buffer.alloc(mostTextBytes - 1, 'y'), Buffer.from('z')]);
  expect(await textOf('-')).toHaveLength(mostTextBytes);
});

it('refuses a larger @FILE', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ferrule-value-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'large'), Buffer.alloc(mostTextBytes + 1, 'y'));
  await expect(textOf(`@${join(folder, 'large')}`)).rejects.toMatchObject({ code: 'too_large' });
});
