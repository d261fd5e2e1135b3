import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { connectionOf } from './connection.js';

it.each([
  ['http://127.0.0.1:7700', 'the-key'],
  ['http://[::1]:7700/', 'the-key'],
  ['nats://user:password@localhost:4222', 'the-key'],
  ['http://localhost.example.invalid', undefined],
  ['http://example.invalid#@localhost', undefined],
  ['http://example.invalid?@localhost', undefined],
  ['http://example.invalid\\@localhost', undefined],
  ['nats://127.0.0.1:4222/,nats://example.invalid', undefined],
])('gives %s the development key only if it is on loopback', (url, apiKey) => {
  const dataDir = mkdtempSync(join(tmpdir(), 'ferrule-connection-'));
  vi.stubEnv('FERRULE_API_KEY', '');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(dataDir, { recursive: true });
  });
  writeFileSync(join(dataDir, 'api-key'), 'the-key\n');
  expect(connectionOf({ url, dataDir }).apiKey).toBe(apiKey);
});
