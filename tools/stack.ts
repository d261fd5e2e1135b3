// `npm run stack`: real NATS, PostgreSQL and Redis, and one process for each service. Its data lasts until it is stopped.
import { defaultPort, messageOf } from '@ferrule/contracts';
import { canListen, Stack, startRedis } from '@ferrule/testing';
import { cp } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** The usual port if it is free, and otherwise none, which means any. */
async function ifFree(port: number): Promise<number | undefined> {
  return (await canListen(port)) ? port : undefined;
}

const { FERRULE_PORT, FERRULE_CONFIG, FERRULE_MODEL, FERRULE_LOG_LEVEL } = process.env;
const passedOn = Object.entries(process.env).filter(
  ([name, value]) =>
    value && /^(OTEL_|OPENAI_|FERRULE_(API_KEY|EGRESS_ALLOW|EMBEDDING|MODELS_DIR)$)/.test(name),
);
const stopRequested = new Promise((stop) => process.on('SIGINT', stop).on('SIGTERM', stop));

function fail(error: unknown): never {
  console.error(messageOf(error));
  process.exit(1);
}

const redis = await startRedis().catch(fail);
const stack = await Stack.start({
  ports: {
    gateway: FERRULE_PORT ? Number(FERRULE_PORT) : await ifFree(defaultPort),
    nats: await ifFree(4222),
  },
  env: {
    REDIS_URL: redis.url,
    FERRULE_MODELS_DIR: resolve('.servers/models'),
    ...Object.fromEntries(passedOn),
    ...(FERRULE_CONFIG && { FERRULE_CONFIG: resolve(FERRULE_CONFIG) }),
    FERRULE_MODEL: FERRULE_MODEL || (FERRULE_CONFIG ? undefined : 'scripted'),
    // The stack learns from each service's log that it is ready.
    FERRULE_LOG_LEVEL: FERRULE_LOG_LEVEL === 'debug' ? 'debug' : 'info',
  },
  onLine: (_service, line) => console.error(line),
}).catch(fail);
await cp('examples/quickstart/files', join(stack.directory, 'workspaces/default'), { recursive: true });

console.log(`
The stack is ready; Ctrl-C stops it and deletes its data. In another terminal:

  export FERRULE_URL=${stack.url} FERRULE_API_KEY=${stack.apiKey} NATS_URL=${stack.nats.url}
  npx ferrule ingest handbook examples/quickstart/handbook.md
  npx ferrule apply -f examples/quickstart/agent.yaml
  nats request ferrule.v1.default.api.runs.start '{"agent": "librarian", "input": "Do the handover as the handbook says"}'
  npx ferrule approvals review
`);
await stopRequested;
await stack.stop();
await redis.stop();
