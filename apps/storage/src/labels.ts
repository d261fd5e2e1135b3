import { type Labels, sha256 } from '@ferrule/contracts';

/** For each field, a label per value. Labels are stored hex digests, which differ between collections and graphs. */
export function labelsOf(owner: number | string, fields: Labels = {}): string[][] {
  return Object.entries(fields).map(([field, values]) =>
    [values].flat().map((value) => sha256(JSON.stringify([owner, field, String(value)])).slice(0, 32)),
  );
}
