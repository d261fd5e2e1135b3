import type { ServiceClient } from '@ferrule/bus';
import { retrying } from '@ferrule/contracts';
import type { Database } from '@ferrule/database';
import { ToolError } from '@ferrule/sdk';
import type { Snapshots } from '@ferrule/tools-files';
import { storeBlob } from '../tools/store-blob.js';

interface Row {
  path: string;
  before: string | null;
  after: string | null;
  mode: number | null;
  blob: string | null;
}

const forMs = 10_000;
const mostAtOnce = 5000;

/** Keeps each snapshot as a row, with its bytes in a blob, so that any replica can restore it. */
export function fileSnapshots(database: Database, services: ServiceClient): Snapshots {
  return {
    async save({ path, before, after, mode }, earlier, { tenant, runId, callId }) {
      const stored =
        earlier && (await storeBlob(services, tenant, earlier, { mediaType: 'application/octet-stream' }));
      const insert = `INSERT INTO tool_runner.file_snapshots (tenant, run_id, call_id, path, before, after, mode, blob)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`;
      await retrying(
        () => database.query(insert, [tenant, runId, callId, path, before, after, mode, stored?.blob]),
        { forMs },
      );
    },

    async find(of, { tenant }) {
      const [condition, value, count] =
        'path' in of
          ? ['md5(path) = md5($2) AND path = $2', of.path, 1]
          : ['run_id = ANY ($2)', of.runIds, mostAtOnce + 1];
      const select = `SELECT * FROM tool_runner.file_snapshots WHERE tenant = $1 AND ${condition} ORDER BY key DESC LIMIT $3`;
      const rows = await retrying(() => database.query<Row>(select, [tenant, value, count]), { forMs });
      if (rows.length > mostAtOnce)
        throw new ToolError(`That is more than ${mostAtOnce} changes. Undo fewer runs at a time.`);
      return rows.reverse().map(({ path, before, after, mode, blob }) => ({
        path,
        before: before ?? undefined,
        after: after ?? undefined,
        mode: mode ?? undefined,
        read: () => retrying(() => services.readBlob(blob ?? '', { tenant }), { forMs }),
      }));
    },
  };
}
