/** Turns rows into one array per column: the parameters of an `unnest` that writes a batch in one statement. */
export function columnsOf(rows: readonly (readonly unknown[])[]): unknown[][] {
  return (rows[0] ?? []).map((_, column) => rows.map((row) => row[column] ?? null));
}

type Text = string | null | undefined;

const [textTypeId, headerBytes] = [25, 20];

function binaryArray(texts: readonly Text[]): Buffer {
  const size = texts.reduce((sum, text) => sum + 4 + Buffer.byteLength(text ?? ''), headerBytes);
  const array = Buffer.allocUnsafe(size);
  // The number of dimensions, whether there may be nulls, the elements' type, their count and the first index.
  let at = [1, 1, textTypeId, texts.length, 1].reduce((from, field) => array.writeInt32BE(field, from), 0);
  for (const text of texts) {
    const bytes = array.write(text ?? '', at + 4);
    at = array.writeInt32BE(typeof text === 'string' ? bytes : -1, at) + bytes;
  }
  return array;
}

/**
 * As `columnsOf`, for `text[]` parameters only, which it gives in PostgreSQL's binary form. The driver would escape every
 * quote for the server to unescape, and for columns of JSON that is much of a statement's cost.
 */
export function textColumnsOf(rows: readonly (readonly Text[])[]): Buffer[] {
  return (rows[0] ?? []).map((_, column) => binaryArray(rows.map((row) => row[column])));
}
