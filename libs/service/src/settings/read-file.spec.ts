import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readNamedFile } from './read-file.js';

function pipeOf(bytes) {
  const folder = mkdtempSync(join(tmpdir(), 'ferrule-pipe-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'pipe');
  execFileSync('mkfifo', [path]);
  spawn('sh', ['-c', `yes abcdef | head -c ${bytes} > "$0"`, path], { stdio: 'ignore' });
  return path;
}

describe.skipIf(process.platform === 'win32')('a named pipe', () => {
  it('is read whole up to the limit', () => {
    expect(readNamedFile(pipeOf(140_000), 140_000).toString()).toBe('abcdef\n'.repeat(20_000));
  });

  it('is refused past the limit', () => {
    expect(() => readNamedFile(pipeOf(1025), 1024)).toThrow('pipe is over the limit of 1 KiB.');
  });
});
