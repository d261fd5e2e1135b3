import jpeg from 'jpeg-js';
import { expect, it } from 'vitest';
import { readDocument } from './read-document.js';
import { withTranscripts } from './with-transcripts.js';

const stream = (data, keys = '') => `<<${keys}/Length ${data.length}>>stream\n${data}\nendstream`;
const cjkFont = (encoding, more = '') =>
  `<</Type/Font/Subtype/Type0/BaseFont/S/Encoding/${encoding}${more}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/S/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor/FontName/S/Flags 4>>>>]>>`;

/** Font L is Latin, G uses a standard Chinese map, and S is a subset with a map of its own. */
function pdf(pages, trailer = '') {
  const fonts = `/L<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/G${cjkFont('GBK-EUC-H')}/S${cjkFont('Identity-H', '/ToUnicode 3 0 R')}`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${4 + at * 2} 0 R`).join(' ')}]>>`,
    stream(
      'begincmap 1 begincodespacerange <0000> <ffff> endcodespacerange 3 beginbfchar <0001> <5047> <0002> <671f> <0003> <0000> endbfchar endcmap',
    ),
    ...pages.flatMap((page, at) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<${fonts}>>/XObject<</Scan ${4 + pages.length * 2} 0 R>>>>/Contents ${5 + at * 2} 0 R>>`,
      stream(page),
    ]),
    stream(image, '/Subtype/Form/BBox[0 0 612 792]'),
  ];
  return Buffer.from(
    `%PDF-1.4\n${objects.map((body, at) => `${at + 1} 0 obj\n${body}\nendobj\n`).join('')}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF`,
  );
}
const draw = (text, x = 50, y = 700, font = 'L') => `BT /${font} 10 Tf ${x} ${y} Td ${text} Tj ET\n`;
const image = 'q 600 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q';

it('reads Chinese, and drops NUL', async () => {
  const { text } = await readDocument(
    pdf([draw('<d6d0cec4>', 50, 700, 'G'), draw('<000100030002>', 50, 700, 'S')]),
  );
  expect(text).toBe('中文\n\n假期');
});

it('flags a scan, and warns of single pages without text', async () => {
  await expect(readDocument(pdf([image]))).rejects.toMatchObject({ reason: 'scanned' });
  expect(await readDocument(pdf([image, draw('(Hello)')]))).toMatchObject({
    text: 'Hello',
    blocks: [{ page: 2 }],
    warnings: ['Pages without text, perhaps scanned: 1.'],
  });
});

it('draws a scan that has a stamp, and no other page with text', async () => {
  const file = pdf([
    image + draw('(Scanned with a phone)'),
    draw('(Part two)'),
    image + draw(`(${'word '.repeat(21)})`),
  ]);
  const document = await readDocument(file, { mostScans: 2 });
  expect(document).toMatchObject({ scans: [{ page: 1 }], warnings: [] });
  expect(withTranscripts(document, new Map([[1, 'Invoice']])).text).toMatch(
    /^Scanned with a phone\n\nInvoice\n\nPart two/,
  );
  expect((await readDocument(file, { mostScans: 1 })).warnings).toEqual([
    'Pages with almost no text, perhaps scanned: 1, 2.',
  ]);
});

it('draws a stamped scan whose picture lies in a form', async () => {
  const file = pdf([`/Scan Do ${draw('(Received)')}`]);
  expect(await readDocument(file, { mostScans: 1 })).toMatchObject({ scans: [{ page: 1 }] });
});

it('reads columns that are drawn line by line', async () => {
  const line = (name) => `(${name} is a line of prose that fills its column)`;
  const page = [1, 2, 3].map(
    (n) => draw(line(`L${n}`), 50, 700 - n * 12) + draw(line(`R${n}`), 280, 700 - n * 12),
  );
  expect((await readDocument(pdf([page.join('')]))).text.match(/[LR]\d/g).join()).toBe('L1,L2,L3,R1,R2,R3');
});

it('reads a table that is drawn column by column', async () => {
  const page = ['a', 'b', 'c'].flatMap((name, at) =>
    [1, 2].map((n) => draw(`(${name}${n})`, 50 + at * 90, 700 - n * 12)),
  );
  expect((await readDocument(pdf([page.join('')]))).text).toBe('a1 b1 c1\na2 b2 c2');
});

it('refuses locked and damaged files', async () => {
  const key = `<${'ab'.repeat(32)}>`;
  const locked = pdf([draw('(a)')], `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`);
  await expect(readDocument(locked)).rejects.toMatchObject({ reason: 'encrypted' });
  await expect(readDocument(Buffer.from('%PDF-1.4\nnothing'))).rejects.toMatchObject({ reason: 'corrupt' });
});

it('draws the pages without text when asked, as far as allowed, and takes their transcripts', async () => {
  const red = '1 0 0 rg 0 0 612 396 re f';
  const document = await readDocument(pdf([red, draw('(Hello)'), '', image]), { mostScans: 3 });
  expect(document.scans.map(({ page }) => page)).toEqual([1, 4]);
  const { data, height } = jpeg.decode(document.scans[0].jpeg);
  const colourAt = (at) => [...data.subarray(at, at + 3)].map((value) => value > 127);
  expect([height, colourAt(0), colourAt(data.length - 40_000)]).toEqual([
    2000,
    [true, true, true],
    [true, false, false],
  ]);
  expect(
    withTranscripts(
      document,
      new Map([
        [4, 'Last'],
        [1, 'First'],
      ]),
    ),
  ).toMatchObject({
    text: 'First\n\nHello\n\nLast',
    blocks: [{ page: 1 }, { page: 2 }, { page: 4 }],
  });
  await expect(readDocument(pdf([image, image]), { mostScans: 1 })).rejects.toMatchObject({
    reason: 'too_large',
  });
  await expect(readDocument(pdf(['']), { mostScans: 1 })).rejects.toThrow('blank');
});
