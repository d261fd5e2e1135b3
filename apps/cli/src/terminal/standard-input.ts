import { describeBytes, FerruleError, limits } from '@ferrule/contracts';

/** That of a file of definitions. Whatever else is read as text must fit one message, which is smaller. */
export const mostTextBytes = limits.yamlFileBytes;

export function overTextLimit(what: string): FerruleError {
  return new FerruleError('too_large', `${what} is over the limit of ${describeBytes(mostTextBytes)}.`);
}

/** Throws `too_large` as soon as the limit is passed, since a pipe may never end. */
export async function readStandardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > mostTextBytes) throw overTextLimit('Standard input');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
