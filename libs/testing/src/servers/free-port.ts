import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { messageOf } from '@ferrule/contracts';

// Below the range of outgoing connections, so that none takes the port of a server while it is down.
const [lowestPort, highestPort] = [12_000, 32_000];
const handedOut = new Set<number>();

export function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

/** A loopback port that is free now. This process is never given the same one twice. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(lowestPort, highestPort);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await canListen(port)) return port;
  }
  throw new Error('Cannot listen on any port of 127.0.0.1.');
}

/** Calls `start` again when it fails because another process took a port that it had chosen. */
export async function retryOnTakenPort<T>(start: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start();
    } catch (error) {
      if (attempt === 5 || !/address already in use|EADDRINUSE|couldn't bind/i.test(messageOf(error)))
        throw error;
    }
  }
}
