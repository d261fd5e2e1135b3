import { Configuration } from '@ferrule/contracts';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { configToolset, Sampler, systemToolset } from './index.js';
import { seenBy } from './seen-by.js';

const call = async ({ tools }, name, input = {}) =>
  (await tools.find((tool) => tool.name === name).run(input, { tenant: 'default' })).content;

it('measures this host, and keeps the last 1,000 samples', async () => {
  const sampler = new Sampler(join(tmpdir(), 'not', 'there'));
  sampler.samples.push(
    ...Array.from({ length: 1000 }, (_, at) => ({ at: String(at), cpuPercent: 0, memoryPercent: 0 })),
  );
  const { now, rows } = await call(systemToolset(sampler), 'overview', { samples: 1000 });
  for (const share of [now.memoryPercent, now.diskPercent])
    expect(share).toSatisfy((value) => value > 0 && value <= 100);
  expect([rows.length, rows[0][0], rows[999][0]]).toEqual([1000, '1', now.at]);
});

it.each([
  [[84.9, 89.9, 94.9], []],
  [
    [85, 90, 95],
    ['CPU', 'Memory', 'Disk'],
  ],
])('at %j warns of %j', async ([cpuPercent, memoryPercent, diskPercent], what) => {
  const sampler = { samples: [], sample: async () => ({ cpuPercent, memoryPercent, diskPercent }) };
  expect((await call(systemToolset(sampler), 'overview')).warnings.map((text) => text.split(' ')[0])).toEqual(
    what,
  );
});

it("shows the configuration without secrets or other tenants, and a field's schema", async () => {
  const model = {
    provider: 'openai',
    model: 'm',
    baseUrl: 'https://u:hush@a.example/v1?k=hush',
    headers: { 'x-a': 'hush' },
  };
  const configuration = Configuration.parse({
    models: { main: model },
    mcpServers: {
      git: { command: 'git-server', args: ['--key', 'hush'], env: { PLAIN: 'hush' } },
      crm: { command: 'hush', tenants: ['hush'] },
    },
    databases: {
      theirs: { engine: 'sqlite', path: 'hush.db', tenants: ['hush'] },
      ours: { engine: 'sqlite', path: 'a.db', tenants: ['default', 'hush'] },
    },
    tools: { systemTenants: ['default', 'hush'] },
    tenants: { hush: {} },
    operators: ['hush'],
    oidc: [
      { issuer: 'https://hush.example', audience: 'a', roles: {}, tenant: 'hush' },
      { issuer: 'https://id.example', audience: 'a', roles: {}, tenants: { us: 'default', them: 'hush' } },
    ],
  });
  const schema = z.toJSONSchema(Configuration, { io: 'input', unrepresentable: 'any' });
  const config = configToolset({ configuration, schema, redact: (text) => text });
  expect(JSON.stringify(await call(config, 'get'))).toMatch(/^(?!.*hush).*git-server/);
  expect(await call(config, 'get', { path: 'oidc.0.tenants' })).toEqual({ us: 'default' });
  expect(await call(config, 'get', { path: 'runs.lease' })).toBe('6s');
  expect(await call(config, 'get', { path: 'runs.constructor' })).toContain('concurrency, lease');
  expect(await call(config, 'schema', { path: 'models.any.retries' })).toMatchObject({ default: 2 });
});

it("shows the default tenant's connectors to it alone", () => {
  const configuration = Configuration.parse({ connectors: { images: {} } });
  expect(seenBy('default', configuration)).toHaveProperty('connectors.images');
  expect(seenBy('other', configuration)).not.toHaveProperty('connectors.images');
});
