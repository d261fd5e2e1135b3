import { expect, it } from 'vitest';
import { mediaTypeOf } from './media-type.js';

it.each([
  ['a.WEBP', 'RIFF1234WEBPVP8 ', 'image/webp'],
  ['a.webp', 'RIFF1234WAVEfmt ', 'application/octet-stream'],
  ['a.png', 'GIF89a', 'application/octet-stream'],
  ['a.svg', '<svg/>', 'image/svg+xml'],
])('types %s that starts with %s as %s', (name, start, mediaType) => {
  expect(mediaTypeOf(name, Buffer.from(start))).toBe(mediaType);
});
