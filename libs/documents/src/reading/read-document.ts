import { DocumentError, type ReadDocument, type ReadHints } from '../document.js';
import { storable, type Content } from './builder.js';
import { decode } from './decode.js';
import { readMarkdown, readPlain } from './plain.js';
import { readJson, readYaml } from './records.js';

/** Each format's media type, its extensions, and the media subtypes that name it. */
const textFormats = [
  ['text/markdown', /\.(md|markdown|mdx)$/, /markdown/],
  ['text/html', /\.x?html?$/, /html/],
  ['application/json', /\.(json|jsonl|ndjson)$/, /json/],
  ['application/yaml', /\.ya?ml$/, /yaml/],
  ['application/xml', /\.(xml|rss|atom)$/, /[/+]xml/],
  ['text/tab-separated-values', /\.(tsv|tab)$/, /tab-separated/],
  ['text/csv', /\.(csv|xls)$/, /csv|ms-excel/],
] as const;
type TextType = (typeof textFormats)[number][0] | 'text/plain';

/** The pixels of an uncompressed image can pass for text. */
const imageSignatures = [
  /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP)/s,
  /^(II[*+]\0|MM\0[*+])/, // TIFF
  /^BM.{12}[\f(48@l|]\0\0\0/s, // By the sizes that a BMP's header can have.
  /^\0\0\0.(ftyp(avi[fs]|hei[cx]|mif1)|jP {2})/s, // AVIF, HEIC and JPEG 2000
];

/** Nearly every line has the same number of separators. In prose a space follows them, and in code they end or begin a line. */
function looksTabular(text: string): boolean {
  const lines = text
    .slice(0, 16384)
    .replace(/"[^"]*"/g, 'x')
    .split('\n')
    .filter(Boolean)
    .slice(0, 50);
  return [/(?<!^\t*)\t/g, /;(?! |$)|(?<=;.*);$/g, /,(?! |$)|(?<=,.*),$/g].some((separator) => {
    const counts = lines.map((line) => line.match(separator)?.length ?? 0);
    const usual = counts.toSorted((a, b) => a - b)[counts.length >> 1];
    return !!usual && counts.filter((count) => count === usual).length >= Math.max(3, lines.length * 0.8);
  });
}

function textTypeOf(text: string, hints: ReadHints): TextType {
  const head = text.slice(0, 2048).trimStart();
  const name = hints.name?.toLowerCase().replace(/^(https?:[^?#]*).*/, '$1') ?? '';
  if (/^(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html)[\s>]/i.test(head)) return 'text/html';
  const named =
    textFormats.find(([, extension]) => extension.test(name)) ??
    textFormats.find(([, , subtype]) => subtype.test(hints.mediaType?.toLowerCase() ?? ''));
  const isMarkup = named?.[0] === 'text/html' || named?.[0] === 'application/xml';
  if (named && (!isMarkup || /<[a-z!?\P{ASCII}]/iu.test(text))) return named[0];
  if (/\.(txt|text|log)$/.test(name)) return 'text/plain';
  if (head.startsWith('<?xml')) return 'application/xml';
  if (/^<(head|body|div|p|h1|table)[\s>]/i.test(head)) return 'text/html';
  if (/^(\{\s*"|\[\s*[{["\d])/.test(head)) return 'application/json';
  if (/^sep=.\n/.test(head) || looksTabular(text)) return 'text/csv';
  return /^#{1,6} \S/.test(head) ? 'text/markdown' : 'text/plain';
}

function readAsPlain(text: string, reason: string): ReadDocument {
  const warning = storable(`Read as plain text, since ${reason}`);
  return { ...readPlain(text), mediaType: 'text/plain', warnings: [warning] };
}

async function readText(text: string, mediaType: TextType, hints: ReadHints): Promise<ReadDocument> {
  const typed = (content: Content): ReadDocument => ({ ...content, mediaType });
  if (!text.trim()) return typed(readPlain(''));
  if (hints.pageUrl !== undefined && mediaType !== 'text/html') return typed(readPlain(text));
  try {
    switch (mediaType) {
      case 'text/plain':
        return typed(readPlain(text));
      case 'text/markdown':
        return typed(readMarkdown(text));
      case 'text/html':
        return typed((await import('./html.js')).readHtml(text, hints.html, hints.pageUrl));
      case 'application/xml':
        return typed((await import('./xml.js')).readXml(text));
      case 'application/yaml':
        return typed(await readYaml(text));
      case 'application/json': {
        const excess = (await import('./json-census.js')).excessOf(text);
        if (excess) return readAsPlain(text, `as JSON it holds ${excess}.`);
        const { lines, ...content } = readJson(text);
        return { ...content, mediaType: lines ? 'application/jsonl' : mediaType };
      }
      default:
        return typed((await import('./csv.js')).readCsv(text));
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return readAsPlain(text, `it is not valid ${mediaType}: ${error.message}`);
  }
}

async function read(bytes: Uint8Array, hints: ReadHints): Promise<ReadDocument> {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString('latin1');
  // Some servers put a few lines before a PDF's header, but a text that only mentions one is not a PDF.
  if (/^\s*%PDF-/.test(head) || /%PDF-\d\.\d\s*[\r\n](%[\x80-\xff]|\d+ 0 obj)/.test(head))
    return {
      ...(await (await import('./pdf.js')).readPdf(bytes, hints.mostScans)),
      mediaType: 'application/pdf',
    };
  if (head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06'))
    return (await import('./office.js')).readOffice(bytes);
  if (head.startsWith('\xd0\xcf\x11\xe0'))
    throw Buffer.from(bytes).includes('EncryptedPackage', 0, 'utf16le')
      ? new DocumentError('encrypted', 'The Office file is encrypted. Save a copy without a password.')
      : new DocumentError(
          'unsupported',
          'Older Office formats are not read. Save the file as DOCX, XLSX or PPTX.',
        );
  if (imageSignatures.some((signature) => signature.test(head)))
    throw new DocumentError('unsupported', 'The file is an image. Run OCR on it, and add the text.');
  if (head.startsWith('{\\rtf'))
    throw new DocumentError('unsupported', 'RTF is not read. Save the file as DOCX.');
  const decoded = await decode(bytes, hints.encoding, hints.mediaType);
  const text = storable(decoded.text);
  const document = await readText(text, textTypeOf(text, hints), hints);
  return { ...document, warnings: [...decoded.warnings, ...document.warnings] };
}

/**
 * Reads in this process, with no cap on time or memory: give users' files to an `IsolatedReader`.
 * @throws DocumentError
 */
export async function readDocument(bytes: Uint8Array, hints: ReadHints = {}): Promise<ReadDocument> {
  try {
    return await read(bytes, hints);
  } catch (error) {
    if (error instanceof DocumentError) throw error;
    const cause = storable((error instanceof Error ? error.message : String(error)).slice(0, 300));
    throw new DocumentError('corrupt', `The file is damaged (${cause}). Save or download it again.`);
  }
}
