import type { PaperPorts } from '@ferrule/tools-papers';
import { putDocument } from '../knowledge/put-document.js';
import { askerOf } from '../tools/ask-service.js';
import type { FamilyPorts } from '../tools/families.js';
import { storeBlob } from '../tools/store-blob.js';
import { sharedTurns } from './shared-turns.js';

export async function paperPorts({ settings, services, database }: FamilyPorts): Promise<PaperPorts> {
  const { pathRules, wholeFiles } = await import('@ferrule/tools-files');
  const files = wholeFiles({
    workspaceOf: ({ tenant }) => settings.workspaceOf(tenant),
    isClosed: pathRules(settings.configuration.tools.files),
  });
  return {
    inTurn: sharedTurns(database),
    async save(path, bytes, context) {
      // A second attempt, or a second download, finds the file of the first.
      const present = await files.read(path, bytes.length, context).catch(() => undefined);
      return present && Buffer.compare(present, bytes) === 0 ? path : files.create(path, bytes, context);
    },
    async ingest(document, bytes, context) {
      const details = { mediaType: 'application/pdf', name: document.id, temporary: true };
      const file = await storeBlob(services, context.tenant, bytes, details);
      await putDocument(askerOf(services), { ...document, file }, context);
    },
  };
}
