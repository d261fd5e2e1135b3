import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { serversMissing, startPostgres } from '@ferrule/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import {
  embeddedServer,
  GroupCommit,
  postgresServer,
  textColumnsOf,
  type Database,
  type DatabaseServer,
} from './index.js';

const adapters = {
  async postgres() {
    const postgres = await startPostgres({ fsync: false });
    return { server: postgresServer(await postgres.createDatabase()), remove: () => postgres.stop() };
  },
  async embedded() {
    const directory = await mkdtemp(join(tmpdir(), 'ferrule-embedded-'));
    return { server: await embeddedServer(directory), remove: () => rm(directory, { recursive: true }) };
  },
};
const missing = { postgres: await serversMissing('postgres'), embedded: undefined };

function migration(number: number, statement: string) {
  return class {
    name = `Step${1_800_000_000_000 + number}`;
    up = (runner) => runner.query(statement);
    down = () => Promise.resolve();
  };
}

for (const name of ['postgres', 'embedded'] as const) {
  describe.skipIf(missing[name])(`the ${name} server`, () => {
    let server: DatabaseServer;
    let remove: () => Promise<void>;
    let database: Database;
    const shop = {
      schema: 'shop',
      migrations: [migration(1, 'CREATE TABLE shop.items (id int PRIMARY KEY, note text)')],
    };
    const insert = 'INSERT INTO shop.items VALUES ($1, $2)';
    const ids = async () =>
      (await database.query('SELECT id FROM shop.items ORDER BY id')).map((row) => row.id);

    beforeAll(async () => {
      ({ server, remove } = await adapters[name]());
      database = await server.open(shop);
    });
    beforeEach(() => database.query('DELETE FROM shop.items'));
    afterAll(async () => {
      await server.close();
      await remove();
    });

    it('returns rows, also from RETURNING and prepared statements', async () => {
      expect(await database.query(insert, [1, 'a'])).toEqual([]);
      expect(await database.query(`UPDATE shop.items SET note = 'b' RETURNING *`)).toEqual([
        { id: 1, note: 'b' },
      ]);
      const twice = (n: number) => database.prepared('twice', 'SELECT $1::int * 2 AS n', [n]);
      expect(await Promise.all([1, 2, 3].map(twice))).toEqual([[{ n: 2 }], [{ n: 4 }], [{ n: 6 }]]);
      expect(await database.query('SELECT 1 AS n; SELECT 2 AS n')).toEqual([{ n: 2 }]);
      expect(await database.ping()).toBe(true);
    });

    it('reads binary columns of text as they were given', async () => {
      const rows = [
        ['{"a":"\\"}', '漢字😀'],
        ['', null],
        ['NULL', undefined],
      ];
      const text = 'SELECT * FROM unnest($1::text[], $2::text[]) AS given(a, b)';
      expect(await database.prepared('columns', text, textColumnsOf(rows))).toEqual(
        rows.map(([a, b = null]) => ({ a, b })),
      );
    });

    it('carries each type there and back', async () => {
      const row = {
        big: '9007199254740993',
        text: '漢字😀'.repeat(300_000),
        bytes: Buffer.from([0, 255]),
        json: { a: [1, null] },
        at: new Date('2027-03-14T07:30:00.123Z'),
        list: ['a,"b"', null],
      };
      const text = `SELECT $1::bigint AS big, $2::text AS text, $3::bytea AS bytes, $4::jsonb AS json,
        $5::timestamptz AS at, $6::text[] AS list`;
      expect(await database.query(text, Object.values(row))).toEqual([row]);
    });

    it('keeps parameters out of errors, and goes on after them', async () => {
      const secret = ['hunter', 2].join('');
      await database.query(insert, [1, secret]);
      const refused = [
        ['23505', insert, [1, secret]],
        ['23502', insert, [null, secret]],
        ['22P02', insert, [secret, '']],
        ['22021', insert, [2, `${secret}\0`]],
        ['22P02', 'SELECT $1::jsonb', [`{"a": ${secret}}`]],
        ['22P05', 'SELECT $1::jsonb', [JSON.stringify(`${secret}\0`)]],
        ['42601', 'SELECT $1::tsquery', [`${secret} & &`]],
        ['08P01', insert, [secret]],
      ] as const;
      for (const [code, text, values] of refused) {
        const error = await database.query(text, values).catch((error) => error);
        expect(error).toMatchObject({ name: 'QueryError', code });
        expect(inspect(error, { depth: 9 })).not.toContain(secret);
        expect(await ids()).toEqual([1]);
      }
    });

    it('refuses JSON nested too deeply, and goes on', async () => {
      const nested = '['.repeat(200_000) + ']'.repeat(200_000);
      await database.query(insert, [1, nested]);
      const update = 'UPDATE shop.items SET id = $1, note = note::jsonb::text';
      await expect(database.query(update, [2])).rejects.toThrow('stack depth');
      const carryingOn = database.transaction(async (sql) => {
        await sql.query(insert, [3, '0']);
        await sql.query('SELECT $1::jsonb IS NULL', [nested]).catch(() => undefined);
        await sql.query(insert, [4, '0']);
      });
      await expect(carryingOn).rejects.toThrow('transaction is aborted');
      expect(await ids()).toEqual([1]);
    });

    it('isolates concurrent transactions, also across pools', async () => {
      const other = await server.open(shop);
      const attempts = Array.from({ length: 30 }, (_, id) =>
        (id % 3 ? database : other).transaction(async (sql) => {
          await sql.query(insert, [id, '']);
          await sleep(1);
          if (id % 2) throw new Error('changed my mind');
          return id;
        }),
      );
      const [seenMeanwhile, ...outcomes] = await Promise.allSettled([sleep(5).then(ids), ...attempts]);
      const even = Array.from({ length: 15 }, (_, half) => half * 2);
      expect(outcomes.flatMap((outcome) => outcome.value ?? [])).toEqual(even);
      expect(even).toEqual(expect.arrayContaining(seenMeanwhile.value));
      expect(await ids()).toEqual(even);
    });

    it('does not report a commit when the work swallowed a failed statement', async () => {
      const swallowing = database.transaction(async (sql) => {
        await sql.query(insert, [1, '']);
        await sql.query(insert, [1, '']).catch(() => undefined);
      });
      await expect(swallowing).rejects.toThrow('rolled back');
      expect(await ids()).toEqual([]);
    });

    it('refuses a statement for a transaction that has ended', async () => {
      const sql = await database.transaction(async (sql) => sql);
      await expect(sql.query('SELECT 1')).rejects.toThrow('has ended');
    });

    it('rolls back the transaction of a connection that is dropped', async () => {
      const client = await database['pool'].connect();
      await client.query('BEGIN');
      await client.query(insert, [1, '']);
      client.connection.stream.destroy();
      client.release(true);
      await database.query(insert, [1, 'again']);
      expect(await database.query('SELECT note FROM shop.items')).toEqual([{ note: 'again' }]);
    });

    it('lets timers run during a busy loop of queries', async () => {
      let fired = false;
      setTimeout(() => (fired = true), 20);
      for (let count = 0; !fired && count < 20_000; count++) await database.query('SELECT 1');
      expect(fired).toBe(true);
    });

    it('commits the neighbours of an item that the server refuses', async () => {
      const text = 'INSERT INTO shop.items SELECT * FROM unnest($1::int[], $2::text[]) RETURNING id';
      const group = new GroupCommit((items) =>
        database.query(text, [items.map((item) => item[0]), items.map((item) => item[1])]),
      );
      const outcomes = await Promise.allSettled(['a', '\0', 'c'].map((note, id) => group.add([id, note])));
      expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
      expect(await ids()).toEqual([0, 2]);
    });

    it('finishes what has begun when it is closed, and refuses the rest', async () => {
      const closing = await server.open(shop);
      const writes = Array.from({ length: 30 }, (_, id) => closing.query(insert, [id, '']));
      await Promise.all([closing.close(), closing.close(), ...writes]);
      expect(await ids()).toHaveLength(30);
      await expect(closing.query('SELECT 1')).rejects.toMatchObject({ code: 'unavailable' });
      expect(await closing.ping()).toBe(false);
    });

    it('migrates once when replicas start together, and refuses an older build', async () => {
      const migrations = [
        migration(1, 'CREATE TABLE race.marks (n int)'),
        migration(2, 'INSERT INTO race.marks VALUES (1)'),
      ];
      await Promise.all([1, 2, 3, 4].map(() => server.open({ schema: 'race', migrations })));
      expect(await database.query('TABLE race.marks')).toEqual([{ n: 1 }]);
      expect(await database.query('TABLE race.migrations')).toHaveLength(2);
      await expect(server.open({ schema: 'race', migrations: migrations.slice(0, 1) })).rejects.toMatchObject(
        {
          code: 'conflict',
          message: expect.stringMatching(/race .* newer version .*Step1800000000002/),
        },
      );
    });

    it('leaves nothing of migrations that fail', async () => {
      const migrations = [migration(1, 'CREATE TABLE broken.first ()'), migration(2, 'TABLE broken.absent')];
      await expect(server.open({ schema: 'broken', migrations })).rejects.toThrow(
        /schema broken .*broken.absent/,
      );
      expect(await database.query(`SELECT 1 FROM pg_namespace WHERE nspname = 'broken'`)).toEqual([]);
      await expect(server.open({ schema: 'a"b', migrations })).rejects.toThrow('schema name');
    });
  });
}
