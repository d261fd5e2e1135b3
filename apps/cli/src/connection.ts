import { natsAccessFrom } from '@ferrule/bus';
import { defaultDataDirectory, defaultPort, FerruleError, hasCode } from '@ferrule/contracts';
import { connect, type ConnectOptions, type FerruleClient } from '@ferrule/sdk';
import { Interrupted } from './exit-codes.js';
import { DataDirectory } from './platform/data-directory.js';
import { note } from './terminal/output.js';
import { onStopSignal } from './terminal/stop-signal.js';

export interface ConnectionFlags {
  url?: string;
  tenant?: string;
  dataDir?: string;
  json?: boolean;
}

const isOnLoopback = (url: string) =>
  URL.canParse(url) && ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname);

/** Flags, then the environment, then what a `ferrule dev` left in its data directory. */
export function connectionOf(flags: ConnectionFlags): ConnectOptions & { isConfigured: boolean } {
  const { FERRULE_URL, FERRULE_API_KEY, FERRULE_TENANT, FERRULE_DATA_DIR } = process.env;
  const directory = new DataDirectory(flags.dataDir ?? (FERRULE_DATA_DIR || defaultDataDirectory));
  const configured = flags.url ?? (FERRULE_URL || directory.readUrl());
  const url = configured ?? `http://127.0.0.1:${defaultPort}`;
  // The development key never leaves this machine. NATS takes several servers, with commas.
  const isLocal = url.split(',').every(isOnLoopback);
  return {
    url,
    isConfigured: configured !== undefined,
    apiKey: FERRULE_API_KEY?.trim() || (isLocal ? directory.readKey() : undefined),
    nats: natsAccessFrom(process.env),
    tenant: flags.tenant ?? (FERRULE_TENANT || undefined),
  };
}

/** Lends a client to `work`, and says how to mend the two usual ways of failing to get through. */
export async function withClient<Result>(
  flags: ConnectionFlags,
  work: (client: FerruleClient) => Promise<Result>,
): Promise<Result> {
  const connection = connectionOf(flags);
  let client: FerruleClient | undefined;
  try {
    client = await connect({ ...connection, retryForMs: 1000 });
    return await work(client);
  } catch (error) {
    if (hasCode(error, 'unauthenticated') && connection.apiKey === undefined) {
      throw new FerruleError(
        error.code,
        'An API key is missing. Set FERRULE_API_KEY, or run this where `ferrule dev` runs, or pass its --data-dir.',
      );
    }
    if (hasCode(error, 'unavailable') && error.message.startsWith('Cannot')) {
      throw new FerruleError(
        error.code,
        `${error.message}\nStart it with \`ferrule dev\`, or set FERRULE_URL to where it runs.`,
      );
    }
    throw error;
  } finally {
    await client?.close();
  }
}

/** As `withClient`, for work that must clean up after Ctrl-C. `signal.throwIfAborted()` throws `Interrupted`. */
export function withClientUntilInterrupted<Result>(
  flags: ConnectionFlags,
  work: (client: FerruleClient, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  return withClient(flags, (client) => {
    const interruption = new AbortController();
    const release = onStopSignal(() => {
      if (!interruption.signal.aborted)
        note('\nCleaning up after the current step. Ctrl-C again skips that.');
      interruption.abort(new Interrupted());
    });
    return work(client, interruption.signal).finally(release);
  });
}
