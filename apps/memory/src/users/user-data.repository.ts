import { eachItem, type Erased, type ExportUnit, userDigest, type UserRecord } from '@ferrule/contracts';
import { Database } from '@ferrule/database';
import { Injectable } from '@nestjs/common';
import { lockUser } from '../memories/holders.repository.js';
import { deleteMemories, MemoriesRepository } from '../memories/memories.repository.js';
import { type MemoryRow, selectMemories, toMemory } from '../memories/memory-row.js';
import { fileColumns, type FileWithContent, markdown, toSkill, toVaultFile } from '../notes/file-row.js';
import { eraseLearned, nextObservation } from './learned-data.js';

const rowsAtOnce = 64;
const ofUser = 'tenant = $1 AND user_id = $2';
const usersHolders = `SELECT id FROM memory.holders WHERE ${ofUser}`;
const sharedMemories = `memory.memories WHERE holder IN (
  SELECT id FROM memory.holders WHERE tenant = $1 AND user_id = '' AND session_id = '')`;

function recordOf(row: FileWithContent): UserRecord {
  const text = row.media_type === markdown ? row.content.toString() : undefined;
  if (row.shelf === 'profile') return { type: 'profile', data: { text, version: row.version } };
  return row.shelf === 'skills'
    ? { type: 'skill', data: { ...toSkill(row), text } }
    : { type: 'vaultFile', data: { ...toVaultFile(row), text } };
}

/** This service's share of exporting and erasing a user. */
@Injectable()
export class UserDataRepository {
  constructor(
    private readonly database: Database,
    private readonly memories: MemoriesRepository,
  ) {}

  async nextMemory(tenant: string, userId: string, after: string): Promise<ExportUnit | undefined> {
    const [row] = await this.database.query<MemoryRow>(
      `${selectMemories} WHERE ${ofUser} AND m.key > $3 ORDER BY m.key + 0 LIMIT 1`,
      [tenant, userId, after],
    );
    if (!row) return undefined;
    const memory = toMemory(row);
    const records: UserRecord[] = [{ type: 'memory', data: memory }];
    for await (const change of eachItem((cursor) => this.memories.history(row.key, { limit: 100, cursor })))
      records.push({ type: 'memoryChange', data: { memoryId: memory.id, ...change } });
    return { key: row.key, records };
  }

  nextObservation(tenant: string, userId: string, after: string): Promise<ExportUnit | undefined> {
    return nextObservation(this.database, tenant, userId, after);
  }

  async nextFile(tenant: string, userId: string, after: string): Promise<ExportUnit | undefined> {
    const [row] = await this.database.query<FileWithContent>(
      `SELECT ${fileColumns}, CASE media_type WHEN '${markdown}' THEN content ELSE '' END AS content FROM memory.files
       WHERE key = (SELECT min(key + 0) FROM memory.files WHERE ${ofUser} AND key > $3)`,
      [tenant, userId, after],
    );
    return row && { key: row.key, records: [recordOf(row)] };
  }

  async eraseRuns(tenant: string, runIds: string[]): Promise<Erased> {
    const values = [tenant, runIds];
    const extractions = await this.database.query(
      'DELETE FROM memory.extractions WHERE tenant = $1 AND run_id = ANY ($2) RETURNING 1',
      values,
    );
    const memories = await deleteMemories(
      this.database,
      `m.key = ANY (ARRAY(SELECT key FROM ${sharedMemories} AND run_id = ANY ($2) LIMIT ${rowsAtOnce}))`,
      values,
    );
    await this.database.query(
      `DELETE FROM memory.changes WHERE run_id = ANY ($2) AND memory IN (SELECT key FROM ${sharedMemories})`,
      values,
    );
    return { removed: { memories, extractions: extractions.length }, done: memories < rowsAtOnce };
  }

  /** Not `done` until the search index has been told of every memory that is gone. */
  eraseUser(tenant: string, userId: string, at: string): Promise<Erased> {
    const user = [tenant, userId];
    return this.database.transaction(async (sql) => {
      await lockUser(sql, tenant, userId);
      await sql.query(
        `INSERT INTO memory.erasures AS e VALUES ($1, $2)
         ON CONFLICT (user_digest) DO UPDATE SET erased_at = greatest(e.erased_at, excluded.erased_at)`,
        [userDigest(tenant, userId), at],
      );
      const memories = await deleteMemories(
        sql,
        `m.key = ANY (ARRAY(SELECT key FROM memory.memories WHERE holder IN (${usersHolders}) LIMIT ${rowsAtOnce}))`,
        user,
      );
      const files = await sql.query<{ shelf: string }>(
        `DELETE FROM memory.files WHERE key = ANY (ARRAY(SELECT key FROM memory.files WHERE ${ofUser} LIMIT ${rowsAtOnce})) RETURNING shelf`,
        user,
      );
      const receipts = await sql.query(
        `DELETE FROM memory.receipts WHERE ${ofUser} AND call_id IN (SELECT call_id FROM memory.receipts WHERE ${ofUser} LIMIT 1000) RETURNING 1`,
        user,
      );
      const indexed = await sql.query(
        `SELECT 1 FROM memory.removals WHERE holder IN (${usersHolders} UNION ALL
           SELECT id FROM memory.holders WHERE tenant = $1 AND user_id = '' AND session_id = '') LIMIT 1`,
        user,
      );
      const learned = await eraseLearned(sql, tenant, userId);
      const done = memories + files.length + receipts.length + indexed.length + learned.observations === 0;
      if (done) await sql.query(`DELETE FROM memory.holders WHERE ${ofUser}`, user);
      const on = (name: string) => files.filter(({ shelf }) => shelf === name).length;
      return {
        removed: {
          memories,
          profiles: on('profile'),
          skills: on('skills'),
          vaultFiles: on('vault'),
          ...learned,
        },
        done,
      };
    });
  }
}
