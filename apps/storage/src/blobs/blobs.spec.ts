import { postgresServer } from '@ferrule/database';
import { eventually, serversMissing, startPostgres } from '@ferrule/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CreateTables1798156800000 } from '../migrations/1798156800000-create-tables.js';
import { BlobsRepository } from './blobs.repository.js';
import { BlobsService } from './blobs.service.js';

describe.skipIf(await serversMissing('postgres'))('expired blobs', () => {
  it('are all deleted without waiting for the next sweep, however many there are', async () => {
    const postgres = await startPostgres({ fsync: false });
    onTestFinished(() => postgres.stop());
    const database = await postgresServer(postgres.url).open({
      schema: 'storage',
      migrations: [CreateTables1798156800000],
    });
    onTestFinished(() => database.close());
    await database.query(
      `INSERT INTO storage.blobs (tenant, id, media_type, size, complete, expires_at)
       SELECT 't', n, 'text/plain', 0, true, now() + interval '1 hour' * CASE n WHEN 0 THEN 1 ELSE -1 END
       FROM generate_series(0, 2500) n`,
    );

    const blobs = new BlobsService(new BlobsRepository(database), undefined, console);
    blobs.onApplicationBootstrap();
    onTestFinished(() => blobs.onModuleDestroy());
    await eventually(async () =>
      expect(await database.query('SELECT id FROM storage.blobs LIMIT 2')).toEqual([{ id: '0' }]),
    );
  });
});
