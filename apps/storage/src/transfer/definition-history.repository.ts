import {
  type DefinitionKind,
  definitionKinds,
  limits,
  sha256,
  type StoredDefinition,
} from '@ferrule/contracts';
import { Database, type Sql } from '@ferrule/database';
import { neededFirst } from '@ferrule/service/settings';
import { Injectable } from '@nestjs/common';

interface DefinitionKey {
  tenant: string;
  kind: DefinitionKind;
  name: string;
}

interface Head {
  kind: DefinitionKind;
  name: string;
  version: number;
  inForce: boolean;
}

/** What a definition refers to comes before it. */
const kindsInOrder = definitionKinds.toSorted((a, b) => neededFirst({ kind: a }, { kind: b }));
const pinned = `kind IN ('Agent', 'Workflow')`;
const theDefinition = 'tenant = $1 AND kind = $2 AND name = $3';

const hashOf = ({ definition }: StoredDefinition) => sha256(JSON.stringify(definition));

/** For each version, the number of one that is the same: its own if possible. */
async function numbersOf(
  sql: Sql,
  { tenant, kind, name }: DefinitionKey,
  versions: readonly StoredDefinition[],
) {
  const rows = await sql.query<{ version: number; hash: string }>(
    `SELECT version, encode(sha256(convert_to(body, 'UTF8')), 'hex') AS hash FROM storage.definition_versions
     WHERE ${theDefinition} ORDER BY version`,
    [tenant, kind, name],
  );
  const hashes = new Map(rows.map(({ version, hash }) => [version, hash]));
  const latest = new Map(rows.map(({ version, hash }) => [hash, version]));
  return versions.map((one) =>
    hashes.get(one.version) === hashOf(one) ? one.version : latest.get(hashOf(one)),
  );
}

/** Definitions with their past, which nothing but an export reads and nothing but an import writes. */
@Injectable()
export class DefinitionHistoryRepository {
  constructor(private readonly database: Database) {}

  /** Deleted agents and workflows are among them, since runs pin those. */
  heads(tenant: string, after: { kind: string; name: string }, count: number): Promise<Head[]> {
    return this.database.query(
      `SELECT kind, name, version, digest IS NOT NULL AS "inForce" FROM storage.definitions
       WHERE tenant = $1 AND (digest IS NOT NULL OR ${pinned})
         AND (array_position($2::text[], kind::text), name) > (coalesce(array_position($2::text[], $3::text), 0), $4)
       ORDER BY array_position($2::text[], kind::text), name LIMIT $5`,
      [tenant, kindsInOrder, after.kind, after.name, count],
    );
  }

  /** Up to the head, and of kinds that no run pins only that. Gives nothing if they are too large for a record. */
  async read(tenant: string, { kind, name, version }: Head): Promise<StoredDefinition[] | undefined> {
    const wanted = `storage.definition_versions WHERE ${theDefinition} AND (version = $4 OR version < $4 AND ${pinned})`;
    const rows = await this.database.query<{ version: number; body: string; applied_at: Date }>(
      `SELECT version, body, applied_at FROM ${wanted} AND (SELECT sum(octet_length(body)) FROM ${wanted}) <= $5 ORDER BY version`,
      [tenant, kind, name, version, limits.exportRecordBytes],
    );
    if (rows.length === 0) return undefined;
    return rows.map(({ version, body, applied_at }) => ({
      version,
      appliedAt: applied_at.toISOString(),
      definition: JSON.parse(body) as StoredDefinition['definition'],
    }));
  }

  numbersOf(key: DefinitionKey, versions: readonly StoredDefinition[]): Promise<(number | undefined)[]> {
    return numbersOf(this.database, key, versions);
  }

  /**
   * Adds the versions that are missing, and puts none in force. What is in force must have the highest number, so it
   * is written again after them. Tells whether any was missing.
   */
  addPast(key: DefinitionKey, versions: readonly StoredDefinition[]): Promise<boolean> {
    if (versions.length === 0) return Promise.resolve(false);
    const values = [key.tenant, key.kind, key.name];
    return this.database.transaction(async (sql) => {
      const [head] = await sql.query<Pick<Head, 'version' | 'inForce'>>(
        `INSERT INTO storage.definitions AS head (tenant, kind, name, version) VALUES ($1, $2, $3, 0)
         ON CONFLICT (tenant, kind, name) DO UPDATE SET version = head.version RETURNING version, digest IS NOT NULL AS "inForce"`,
        values,
      );
      const numbers = await numbersOf(sql, key, versions);
      const missing = versions.filter((_, index) => numbers[index] === undefined);
      if (!head || missing.length === 0) return false;
      const insert =
        'INSERT INTO storage.definition_versions (tenant, kind, name, version, body, applied_at)';
      await sql.query(
        `${insert} SELECT $1, $2, $3, $4 + place, body, at FROM unnest($5::text[], $6::timestamptz[]) WITH ORDINALITY given (body, at, place)`,
        [
          ...values,
          head.version,
          missing.map(({ definition }) => JSON.stringify(definition)),
          missing.map(({ appliedAt }) => appliedAt),
        ],
      );
      const last = head.version + missing.length + Number(head.inForce);
      if (head.inForce)
        await sql.query(
          `${insert} SELECT tenant, kind, name, $5, body, applied_at FROM storage.definition_versions WHERE ${theDefinition} AND version = $4`,
          [...values, head.version, last],
        );
      await sql.query(`UPDATE storage.definitions SET version = $4 WHERE ${theDefinition}`, [
        ...values,
        last,
      ]);
      return true;
    });
  }
}
