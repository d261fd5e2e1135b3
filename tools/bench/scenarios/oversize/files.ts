import { exportFormat } from '@ferrule/contracts';
import { ferruleCommand, ManagedProcess, withoutFerruleSettings } from '@ferrule/testing';
import { zipSync } from 'fflate';
import { truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  aliasBomb,
  deep,
  heapCap,
  KiB,
  long,
  many,
  MiB,
  type Probe,
  type Scene,
  told,
  wide,
} from './probe.js';

type Content = () => string | Uint8Array;

/** With `size`, the file is filled up with zeros, which take no room on the disk. */
function given(command: string, size?: number) {
  return async ({ stack }: Scene, content: Uint8Array): Promise<string> => {
    const file = join(stack.directory, 'given.yaml');
    await writeFile(file, content);
    if (size) await truncate(file, size);
    const cli = new ManagedProcess(process.execPath, [ferruleCommand, ...command.split(' '), file], {
      cwd: stack.directory,
      env: { ...withoutFerruleSettings(), ...heapCap, FERRULE_URL: stack.url, FERRULE_API_KEY: stack.apiKey },
    });
    const timer = setTimeout(() => cli.signal('SIGKILL'), 30_000);
    const { code, signal } = await cli.exited;
    clearTimeout(timer);
    return code ? cli.output : `The command ended with ${signal ?? 'no error'}.`;
  };
}

const agent = (spec: string) => `apiVersion: ferrule/v1\nkind: Agent\nmetadata: {name: a}\nspec: ${spec}`;
const exported = (record: string) =>
  `{"type":"ferrule-export","format":${exportFormat}}\n{"type":"runs","record":{"a":${record}}}\n`;
const tooManyValues = /over 1,000,000 objects and lists/;

const commands: [string, string, Content, RegExp, number?][] = [
  ['apply -f', 'file of 1 GiB', () => '', /the limit is 4 MiB/, 1024 * MiB],
  ['apply -f', 'long definition', () => agent(`{instructions: ${long(900 * KiB)}}`), /the limit is 256 KiB/],
  ['apply -f', 'deep YAML', () => agent(deep(400 * KiB)), /nested deeper than 64/],
  ['apply -f', 'YAML of many values', () => agent(many(4000 * KiB)), /over 1,500,000 tokens/],
  ['apply -f', 'YAML of many keys', () => agent(wide(700 * KiB)), /is not a known field/],
  ['apply -f', 'alias bomb', () => aliasBomb, /alias count/],
  ['import', 'line of 1 GiB', () => exported('1'), /32 MiB/, 1024 * MiB],
  ['import', 'record of many values', () => exported(many(30 * MiB)), tooManyValues],
];

const records: [string, Content, RegExp][] = [
  ['large record', () => long(33 * MiB), /refused.*32 MiB/],
  ['deep record', () => deep(MiB), /refused.*nested deeper/],
  ['record of many values', () => many(30 * MiB), tooManyValues],
  ['record of many fields', () => wide(30 * MiB), /over 2,000,000 values/],
  ['record of many wrong entries', () => `{"journal":${many(290_000)}}`, /refused.*Invalid record/],
];

function wordFile(body: Uint8Array, parts = 0): Uint8Array {
  const empty = Array.from({ length: parts }, (_, index) => [`${index}`, new Uint8Array()] as const);
  const main = '<Relationship Id="a" Type="/officeDocument" Target="word/document.xml"/>';
  return zipSync(
    {
      '_rels/.rels': Buffer.from(`<Relationships>${main}</Relationships>`),
      'word/document.xml': body,
      ...Object.fromEntries(empty),
    },
    { level: parts ? 0 : 1 },
  );
}

const documents: [string, Content, RegExp][] = [
  ['zip-bomb.docx', () => wordFile(Buffer.alloc(200 * MiB, ' ')), /too_large.*128 MiB/],
  ['many-parts.docx', () => wordFile(Buffer.from('<a/>'), 50_001), /too_large/],
  ['deep.json', () => deep(MiB), /too_large.*200 levels/],
  ['deep.xml', () => '<a>'.repeat(MiB), /too_large.*200 levels/],
  ['deep.yaml', () => `${'- '.repeat(300)}a`, /too_large.*200 levels/],
  ['many-values.json', () => many(60 * MiB), /too_large.*32 MiB/],
  ['long.txt', () => 'Some words.\n'.repeat(3 * MiB), /too_large/],
  ['many-chunks.md', () => '# A\n\nb\n\n'.repeat(50_001), /too_large.*chunks/],
  // Its aliases are not followed.
  ['alias-bomb.yaml', () => aliasBomb, /"warnings":\["[^\]]*alias count/],
];

export const files: Probe[] = [
  ...commands.map(([command, what, content, refusal, size]) => ({
    name: `ferrule ${command}: ${what}`,
    content,
    send: given(command, size),
    refusal,
  })),
  ...records.map(([what, content, refusal]) => ({
    name: `import: ${what}`,
    content,
    send: async ({ client }: Scene, bytes: Uint8Array) => {
      const { blob } = await client.putBlob(bytes);
      return told(client.call('imports.runs', { items: [{ blob }] }));
    },
    refusal,
  })),
  ...documents.map(([id, content, refusal]) => ({
    name: `document: ${id}`,
    content,
    send: async ({ client }: Scene, bytes: Uint8Array) => {
      const file = await client.putBlob(bytes, { name: id });
      const ingestion = await client.call('documents.put', { corpus: 'files', id, file });
      return told(client.call('ingestions.get', { id: ingestion.id, wait: '1m' }));
    },
    refusal,
  })),
];
