import { type BlobReference, FerruleError, limits, pictureOf } from '@ferrule/contracts';
import type { FerruleClient } from '@ferrule/sdk';
import { decodeText, readNamedFile } from '@ferrule/service/settings';
import { basename, extname } from 'node:path';
import { textOf } from '../terminal/values.js';

const binaryTypes = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.pdf', 'application/pdf'],
  ['.wav', 'audio/wav'],
  ['.mp3', 'audio/mpeg'],
]);

/** The words given, or else standard input. */
export async function readInput(words: string[], mayBeEmpty = false): Promise<string> {
  const fromPipe = words.length === 0 ? !process.stdin.isTTY : words.join() === '-';
  const input = fromPipe ? await textOf('-') : words.join(' ');
  if (input.trim() === '' && !mayBeEmpty)
    throw new FerruleError('invalid', 'There is no input. Give it after the name, or pipe it in.');
  return input;
}

/** Any file that is not an image, or a PDF or audio by its name, must be text, and is sent as UTF-8. */
export function attach(client: FerruleClient, path: string): Promise<BlobReference> {
  const bytes = readNamedFile(path, limits.blobBytes);
  const mediaType = pictureOf(bytes)?.mediaType ?? binaryTypes.get(extname(path).toLowerCase());
  const content = mediaType ? bytes : Buffer.from(decodeText(bytes, path));
  return client.putBlob(content, {
    mediaType: mediaType ?? 'text/plain; charset=utf-8',
    name: basename(path),
  });
}
