import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { readDocument } from './read-document.js';

const read = (text, name, hints = {}) => readDocument(Buffer.from(text), { name, ...hints });
const slices = ({ text, blocks }) => blocks.map(({ kind, start, end }) => [kind, text.slice(start, end)]);

describe('encodings', () => {
  it.each([
    ['utf-16le', 'Plain words, and 中文.\n'],
    ['utf-16be', 'Plain words, and 中文.\n'],
    ['utf-16le', '员工每年可以享受十五天的带薪假期，申请需要提前一周提交。\n'],
    ['gbk', '员工每年可以享受十五天的带薪假期，申请需要提前一周提交。'],
    ['gbk', '姓名,城市\n张三,北京\n李四,上海\n'],
    ['utf-16le', 'Сотрудники получают оплачиваемый отпуск.'],
    ['big5', '員工每年可以享受十五天的帶薪假期，申請需要提前一週提交。'],
    ['shift_jis', '従業員は毎年十五日の有給休暇を取ることができます。'],
    ['euc-kr', '직원은 매년 십오 일의 유급 휴가를 사용할 수 있습니다.'],
    ['windows-1251', 'Сотрудники имеют право на пятнадцать дней оплачиваемого отпуска в год.'],
    [
      'windows-1250',
      'Zaměstnanci mají nárok na patnáct dní placené dovolené ročně, žádost se podává předem.',
    ],
    ['windows-1252', 'The café’s “special” costs 5 € in Zürich.'],
    ['windows-1252', 'Größe'],
  ])('detects %s: %s', async (encoding, text) => {
    expect((await read(iconv.encode(text, encoding), 'a.txt')).text).toBe(text);
  });

  it('leaves nothing of UTF-16 that PostgreSQL rejects', async () => {
    const { text } = await read(Buffer.from('\ufeffa\0b \ud800 c\r\nd\re', 'utf16le'), 'a.txt');
    expect(text).toBe('ab \ufffd c\nd\ne');
  });

  it('takes a stated encoding', async () => {
    expect((await read(iconv.encode('да', 'koi8-r'), 'a.txt', { encoding: 'koi8-r' })).text).toBe('да');
    await expect(read('a', 'a.txt', { encoding: 'klingon' })).rejects.toThrow('klingon is not known');
  });
});

describe('text formats', () => {
  it.each(['a.txt', 'a.json', 'a.csv', 'a.pdf', 'a.docx'])('reads an empty %s', async (name) => {
    expect(await read('', name)).toMatchObject({ text: '', blocks: [] });
  });

  it('keeps Markdown as it is, and marks its blocks', async () => {
    const source = '# Guide\n\nOne\ntwo\n\n```\n# no\n\nx\n```\na | b\n--|--\n1 | 2\n';
    const document = await read(source, 'a.md');
    expect(document).toMatchObject({ text: source, title: 'Guide' });
    expect(slices(document)).toEqual([
      ['heading', '# Guide'],
      ['paragraph', 'One\ntwo'],
      ['code', '```\n# no\n\nx\n```'],
      ['row', 'a | b\n--|--'],
      ['row', '1 | 2'],
    ]);
  });

  it.each([
    'a,b\n"1,5",2\n',
    'a;b\r\n1,5;2\r\n',
    '\ufeffa\tb\r1,5\t2',
    'sep=;\na;b\n1,5;2',
    'Report;\n;\n\na;b\n;\n1,5;2\n',
  ])('reads the table %j', async (source) => {
    const document = await read(source, 'a.csv');
    expect(slices(document).slice(-2)).toEqual([
      ['row', 'a | b'],
      ['row', '1,5 | 2'],
    ]);
    expect(document.blocks.at(-1).header).toBe('a | b');
  });

  it("reads a page's main content, whatever its name", async () => {
    const page =
      '<!DOCTYPE html><title>T</title><nav>Menu</nav><h2>A &amp; B</h2><script>x()</script><pre>a\n  b</pre><table><tr><th>k<th>v<tr><td>1<td>2</table><footer>Legal</footer>';
    expect(slices(await read(page, 'a.pdf'))).toEqual([
      ['heading', 'A & B'],
      ['code', 'a\n  b'],
      ['row', 'k | v'],
      ['row', '1 | 2'],
    ]);
    expect((await read(page, 'a', { html: 'whole' })).text).toMatch(/^Menu.*Legal$/s);
  });

  it.each([
    [
      undefined,
      '{"id":12345678901234567890,"a":{"b":["x","\\u0000y"]}}',
      'id: 12345678901234567890\n\na.b: x, y',
    ],
    ['a.json', '{"a":1}\n\n{"a":2}\n', 'a: 1\n\na: 2'],
    ['a.json', '{"a": oops', '{"a": oops'],
    ['a.yml', 'note: *important*', 'note: *important*'],
    ['a.yml', 'a: 1.10\n---\nb: no', 'a: 1.10\n\nb: no'],
    ['a.xml', '<!DOCTYPE r [<!ENTITY e "boom">]><r><a id="1">&e; &lt;</a></r>', 'a.id: 1\na: &e; <'],
    [undefined, 'a;b\n1;2\n3;4', 'a | b\n1 | 2\n3 | 4'],
  ])('reads %s: %s', async (name, source, text) => {
    expect((await read(source, name)).text).toBe(text);
  });

  it('keeps JSON with too many values as plain text, and says so', async () => {
    const source = `[${'{},'.repeat(1_000_000)}{}]`;
    const { text, mediaType, warnings } = await read(source, 'a.json');
    expect([text === source, mediaType]).toEqual([true, 'text/plain']);
    expect(warnings).toEqual([
      'Read as plain text, since as JSON it holds over 1,000,000 objects and lists.',
    ]);
  });

  it('refuses binary files, and more than 32 MiB of text', async () => {
    await expect(
      read(
        Array.from({ length: 999 }, (_, at) => at % 251),
        'a.txt',
      ),
    ).rejects.toMatchObject({ reason: 'unsupported' });
    await expect(read(Buffer.alloc(2 ** 25 + 1, 'a'), 'a.txt')).rejects.toMatchObject({
      reason: 'too_large',
    });
  });
});

it.each([
  ['BMP', `BM6\xf9\x15\0\0\0\0\0\x36\0\0\0(\0\0\0`],
  ['HEIC', '\0\0\0\x18ftypheic'],
  ['JPEG 2000', '\0\0\0\fjP  '],
])('refuses a white page in %s as an image', async (_format, header) => {
  const bytes = Buffer.from(header.padEnd(20_000, '\xff'), 'latin1');
  await expect(readDocument(bytes)).rejects.toThrow('The file is an image');
});
