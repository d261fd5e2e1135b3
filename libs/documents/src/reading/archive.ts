import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { DocumentError } from '../document.js';
import { find, parseXml, type XmlNode } from './xml.js';

const maxInflatedBytes = 128 * 1024 * 1024;
const maxEntries = 50_000;

export interface Relation {
  id: string;
  /** The last segment of its type, such as `notesSlide`. */
  type: string;
  path: string;
}

/** The id by which an element points at another part. */
export const relationId = (node: XmlNode): string | undefined =>
  Object.entries(node.attributes).find(([name]) => name.endsWith(':id'))?.[1];

/** An Office file's parts. Only those asked for are inflated, and the sizes that the archive states are not believed. */
export class Archive {
  private inflated = 0;

  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  static open(bytes: Uint8Array): Promise<Archive> {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return new Promise((resolve, reject) => {
      yauzl.fromBuffer(buffer, { validateEntrySizes: false, lazyEntries: true }, (error, zip) => {
        if (error) {
          reject(error);
          return;
        }
        if (zip.entryCount > maxEntries) {
          reject(new DocumentError('too_large', `The archive has more than ${maxEntries} parts.`));
          return;
        }
        const entries = new Map<string, Entry>();
        zip.on('entry', (entry: Entry) => {
          entries.set(entry.fileName.toLowerCase(), entry);
          zip.readEntry();
        });
        zip.on('error', reject).on('end', () => resolve(new Archive(zip, entries)));
        zip.readEntry();
      });
    });
  }

  has(path: string): boolean {
    return this.entries.has(path.toLowerCase());
  }

  async xml(path: string, take?: (node: XmlNode) => boolean): Promise<XmlNode> {
    const entry = this.entries.get(path.toLowerCase());
    if (!entry) throw new Error(`its part ${path} is missing`);
    if (entry.isEncrypted())
      throw new DocumentError('encrypted', 'The archive is encrypted. Save a copy without a password.');
    const stream = await promisify<Readable>((done) => this.zip.openReadStream(entry, done))();
    const chunks: Buffer[] = [];
    await new Promise((resolve, reject) => {
      stream.on('end', resolve).on('error', reject);
      stream.on('data', (chunk: Buffer) => {
        if ((this.inflated += chunk.length) <= maxInflatedBytes) return void chunks.push(chunk);
        reject(
          new DocumentError(
            'too_large',
            'The file inflates to more than 128 MiB, as an archive bomb does. Split it.',
          ),
        );
        stream.destroy();
      });
    });
    const data = Buffer.concat(chunks.splice(0));
    return parseXml(data.toString(data[0] === 0xff ? 'utf16le' : 'utf8'), take);
  }

  /** The parts that a part points at. Those of the whole file are under ''. */
  async relations(path: string): Promise<Relation[]> {
    const folder = posix.dirname(path);
    const list = posix.join(folder, '_rels', `${posix.basename(path)}.rels`);
    if (!this.has(list)) return [];
    return find(await this.xml(list), 'Relationship')
      .filter(({ attributes }) => attributes.TargetMode !== 'External')
      .map(({ attributes: { Id = '', Type = '', Target = '' } }) => ({
        id: Id,
        type: posix.basename(Type),
        path: posix.resolve('/', folder, Target).slice(1),
      }));
  }

  async related(relations: Relation[], type: string): Promise<XmlNode | undefined> {
    const path = relations.find((relation) => relation.type === type)?.path;
    return path && this.has(path) ? this.xml(path) : undefined;
  }
}
