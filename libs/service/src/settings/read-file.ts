import { describeBytes, FerruleError, limits, messageOf, tooLarge } from '@ferrule/contracts';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const causes: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** Counts what it reads, since a pipe or a device states no size and may never end. */
function readAtMost(descriptor: number, path: string, maxBytes: number): Buffer {
  const { size } = fstatSync(descriptor);
  if (size > maxBytes) throw tooLarge(path, size, maxBytes);
  const scratch = Buffer.allocUnsafe(64 * 1024);
  const chunks: Buffer[] = [];
  for (let total = 0, count; (count = readSync(descriptor, scratch)) > 0;) {
    if ((total += count) > maxBytes)
      throw new FerruleError('too_large', `${path} is over the limit of ${describeBytes(maxBytes)}.`);
    chunks.push(Buffer.from(scratch.subarray(0, count)));
  }
  return Buffer.concat(chunks);
}

/** Reads a file or a pipe that a user named. Throws `invalid` or `too_large` in plain words. */
export function readNamedFile(path: string, maxBytes: number = limits.blobBytes): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    return readAtMost(descriptor, path, maxBytes);
  } catch (error) {
    if (error instanceof FerruleError) throw error;
    const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new FerruleError('invalid', `Cannot read ${path}: ${cause}.`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Detects UTF-16 as YAML prescribes: by a byte-order mark, or by the zero byte of a first ASCII character. */
export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}

/** Drops a byte-order mark. Throws `invalid`, with the line, rather than guess at another encoding. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split('\uFFFD', 1)[0]?.split('\n').length ?? 1;
    throw new FerruleError(
      'invalid',
      `${file}:${line}: is not UTF-8 or UTF-16 text. Save the file as UTF-8.`,
    );
  }
}
