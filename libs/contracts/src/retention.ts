import { z } from 'zod';
import { blobIdPattern } from './blobs.js';
import { durationBetween } from './duration.js';

const Age = durationBetween(1000, 36_500 * 86_400_000).optional();

/** How long each sort of record is kept. What is not stated is kept for ever, except streams and deliveries. */
export const RetentionConfiguration = z.strictObject({
  runs: Age.describe('From its end: a run, its journal, its calls and its requests to people.'),
  blobs: Age.describe('From its upload: a blob that no run, call, snapshot, document or definition names.'),
  snapshots: Age.describe('What a file held before a tool changed it.'),
  ingestions: Age.describe('From its end.'),
  deliveries: Age.describe('From its end: what was sent on a channel. 30d unless stated.'),
  streams: Age.describe('Results, approval events and dead letters on NATS.'),
});

/** How often to look for what has passed an age: a twentieth of it, from a second to six hours. */
export const sweepEveryMs = (ageMs: number): number => Math.min(Math.max(ageMs / 20, 1000), 6 * 3_600_000);

const ids = z.array(z.string());
const after = z.string().describe('The `next` of the step before, or empty.');
const nothing = z.object({});

const NamedBlobs = z.object({ blobs: ids, next: z.string().nullable() });
export type NamedBlobs = z.infer<typeof NamedBlobs>;
const naming = { request: z.object({ after }), reply: NamedBlobs } as const;

/** One step of a `namedBlobs` walk. `rows` is SQL that selects a few rows in their order, as `place` and `text`. */
export async function namedBlobsIn(
  database: { query(sql: string, values: unknown[]): Promise<unknown[]> },
  rows: string,
  values: unknown[],
): Promise<NamedBlobs> {
  const [step] = await database.query(
    `WITH step AS (${rows})
     SELECT (SELECT (array_agg(place::text))[count(*)] FROM step) AS next, ARRAY(
       SELECT DISTINCT (regexp_matches(text, '${blobIdPattern}', 'g'))[1] FROM step WHERE strpos(text, 'blob_') > 0) AS blobs`,
    values,
  );
  return NamedBlobs.parse(step);
}

/** Each service's share of retention. All can be repeated, and each does a bounded part. */
export const internalRetentionOperations = {
  /** Leaves the audit trail as it is. */
  'requests.expire': { service: 'hitl', request: z.object({ runIds: ids, callIds: ids }), reply: nothing },
  /** Of runs that are about to go: the blobs that were theirs, and all that they name. */
  'blobs.release': { service: 'storage', request: z.object({ owned: ids, named: ids }), reply: nothing },
  /** Puts in doubt the blobs that are released, or older than `olderThanMs`. `at` is by the clock of `storage`. */
  'blobs.doubt': {
    service: 'storage',
    request: z.object({ after, olderThanMs: z.number().optional() }),
    reply: z.object({ next: z.string().nullable(), anyInDoubt: z.boolean(), at: z.string() }),
  },
  'blobs.spare': { service: 'storage', request: z.object({ ids }), reply: nothing },
  /** Deletes blobs that have been in doubt without a break since `at`. */
  'blobs.deleteDoubted': {
    service: 'storage',
    request: z.object({ at: z.string() }),
    reply: z.object({ done: z.boolean() }),
  },
  'namedBlobs.definitions': { service: 'storage', ...naming },
  'namedBlobs.calls': { service: 'tool-runner', ...naming },
  'namedBlobs.snapshots': { service: 'tool-runner', ...naming },
  'namedBlobs.ingestions': { service: 'rag-indexer', ...naming },
  'namedBlobs.documents': { service: 'rag-indexer', ...naming },
} as const;
