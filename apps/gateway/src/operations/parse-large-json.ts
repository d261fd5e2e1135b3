import { censusOfBody, type Json, limits, parseJson, tooLarge } from '@ferrule/contracts';

/**
 * Parses JSON that may be large for the files in its strings. Millions of small values would take gigabytes to
 * parse and check, so it may have no more of those than an ordinary body.
 */
export function parseLargeJson(source: Uint8Array, what = 'The body', census = censusOfBody(source)): Json {
  const limit = limits.httpBodyBytes;
  const outside = census.bytesOutsideStrings;
  if (outside > limit) throw tooLarge(`${what}, without its strings,`, outside, limit);
  return parseJson(source, what);
}
