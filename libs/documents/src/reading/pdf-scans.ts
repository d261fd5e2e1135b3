import { existsSync, readFileSync } from 'node:fs';
import { PDFiumLibrary } from '@hyzyla/pdfium';
import jpeg from 'jpeg-js';
import type { Scan } from '../document.js';

/** PDF.js draws only on a native canvas. The build puts this beside the bundle's chunks. */
const wasm = ['../pdfium/pdfium.wasm', '../../../../node_modules/@hyzyla/pdfium/dist/pdfium.wasm']
  .map((path) => new URL(path, import.meta.url))
  .find(existsSync);

/** About 170 dots per inch on A4. */
const longerSidePixels = 2000;
const jpegQuality = 80;

/** Programs that stamp or impose pages wrap them in a form, whose content the library does not list. */
const mayBePicture = ({ type }: { type: string }): boolean => type === 'image' || type === 'form';

let library: ReturnType<typeof PDFiumLibrary.init> | undefined;

/** Draws pages as a viewer shows them. Those of one colour are left out, and so are `sparse` ones without a picture. */
export async function drawPages(
  bytes: Uint8Array,
  blank: readonly number[],
  sparse: readonly number[],
): Promise<Scan[]> {
  library ??= PDFiumLibrary.init({ wasmBinary: wasm && new Uint8Array(readFileSync(wasm)).buffer });
  const pdf = await (await library).loadDocument(bytes);
  try {
    const scans: Scan[] = [];
    for (const number of [...blank, ...sparse].sort((a, b) => a - b)) {
      const page = pdf.getPage(number - 1);
      const isWanted = blank.includes(number) || [...page.objects()].some(mayBePicture);
      const { originalWidth, originalHeight } = page.getOriginalSize();
      // Only drawing closes a page, so one that is not wanted becomes a single pixel.
      const scale = (isWanted ? longerSidePixels : 1) / Math.max(originalWidth, originalHeight);
      const pixels = (points: number) => Math.max(Math.round(points * scale), 1);
      const size = { width: pixels(originalWidth), height: pixels(originalHeight) };
      const drawn = await page.render({ ...size, render: 'bitmap' });
      if (drawn.data.some((value, at) => value !== drawn.data[at % 4]))
        scans.push({ page: number, jpeg: jpeg.encode(drawn, jpegQuality).data });
    }
    return scans;
  } finally {
    pdf.destroy();
  }
}
