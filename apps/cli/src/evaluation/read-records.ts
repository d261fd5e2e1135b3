import {
  DocumentId,
  FerruleError,
  isJsonObject,
  type Json,
  messageOf,
  parseJson,
  validate,
} from '@ferrule/contracts';
import { decodeText, encodingOf, readNamedFile } from '@ferrule/service/settings';
import { constants } from 'node:buffer';
import { createReadStream } from 'node:fs';
import type { z } from 'zod';
import { mostTextBytes, overTextLimit } from '../terminal/standard-input.js';

export interface TextRecord {
  id: string;
  title: string;
  text: string;
}

export const badLine = (path: string, line: number, fault: string) =>
  new FerruleError('invalid', `${path}:${line}: ${fault}`);

async function* decoded(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
    yield `${decoder?.decode() ?? ''}\n`;
  } catch (error) {
    // Read whole, the file fails again, with the cause and the line.
    decodeText(readNamedFile(path, constants.MAX_STRING_LENGTH), path);
    throw error;
  }
}

/** The lines that are not blank, with their numbers, of a file that may be larger than memory. */
export async function* linesOf(path: string): AsyncGenerator<[text: string, line: number]> {
  let rest = '';
  let line = 0;
  for await (const piece of decoded(path)) {
    const lines = (rest + piece).split(/\r*\n|\r(?=[^\r\n])/);
    rest = lines.pop() ?? '';
    for (const text of lines) {
      line++;
      if (text.trim()) yield [text, line];
    }
    if (rest.length > mostTextBytes) throw overTextLimit(`${path}:${line + 1}: the line`);
  }
}

function textIn(value: Json | undefined): string | undefined {
  return typeof value === 'number' || typeof value === 'string' ? String(value) : undefined;
}

/** The documents or the queries of a JSON Lines file. */
export async function* recordsOf(path: string): AsyncGenerator<TextRecord> {
  const firstLines = new Map<string, number>();
  for await (const [json, line] of linesOf(path)) {
    let record: Json;
    try {
      record = parseJson(json.trim(), 'the line');
    } catch (error) {
      throw badLine(path, line, messageOf(error));
    }
    if (!isJsonObject(record)) throw badLine(path, line, 'must be one JSON object, with "_id" and "text".');
    const given = record._id ?? record.id;
    if (typeof given === 'number' && !Number.isSafeInteger(given))
      throw badLine(path, line, '"_id" must be in quotes.');
    const [id, title, text] = [textIn(given)?.trim(), textIn(record.title ?? ''), textIn(record.text)];
    if (id === undefined || !DocumentId.safeParse(id).success)
      throw badLine(path, line, '"_id" must be 1 to 512 printable characters.');
    if (text === undefined || title === undefined)
      throw badLine(path, line, `"${text === undefined ? 'text' : 'title'}" must be text.`);
    if (firstLines.has(id))
      throw badLine(path, line, `the id "${id}" is also on line ${firstLines.get(id) ?? 0}.`);
    firstLines.set(id, line);
    yield { id, title, text };
  }
}

/** Each line as JSON of a shape, with its number. */
export async function* shapedLines<Shape extends z.ZodType>(
  path: string,
  shape: Shape,
): AsyncGenerator<[z.output<Shape>, number]> {
  for await (const [text, line] of linesOf(path)) {
    let record;
    try {
      record = validate(shape, parseJson(text, 'The line'), 'line');
    } catch (error) {
      throw badLine(path, line, messageOf(error));
    }
    yield [record, line];
  }
}
