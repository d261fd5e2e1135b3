import type { Sql } from '@ferrule/database';

/** What a search may find. */
export interface Scope {
  /** A document needs one label of each list. */
  filter: string[][];
  /** All chunks that pass the filter, when there is one and they are few. */
  chunks?: number[];
}

const mostListedChunks = 3000;

/** A condition on a row of `index_versions`. It holds only our own digests. */
function passes({ filter }: Scope): string {
  return [`state = 'current'`, ...filter.map((labels) => `labels && '{${labels.join()}}'`)].join(' AND ');
}

/** A condition on the column that names a version. */
export function inScope(column: string, scope: Scope): string {
  return `(SELECT ${passes(scope)} FROM storage.index_versions WHERE id = ${column})`;
}

export async function narrowScope(sql: Sql, filter: string[][]): Promise<Scope> {
  if (filter.length === 0) return { filter };
  const rows = await sql.query<{ id: string }>(
    `SELECT c.id FROM (SELECT id FROM storage.index_versions WHERE ${passes({ filter })}) v,
       LATERAL (SELECT id FROM storage.index_chunks WHERE version = v.id OFFSET 0) c LIMIT $1`,
    [mostListedChunks + 1],
  );
  return rows.length > mostListedChunks ? { filter } : { filter, chunks: rows.map(({ id }) => Number(id)) };
}

export async function admitted(sql: Sql, scope: Scope, chunks: number[]): Promise<Set<number>> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM storage.index_chunks c WHERE id = ANY ($1) AND ${inScope('c.version', scope)}`,
    [chunks],
  );
  return new Set(rows.map(({ id }) => Number(id)));
}
