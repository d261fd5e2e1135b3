import { FerruleError, hasCode, type ImagesConnector } from '@ferrule/contracts';
import { ModelError } from '@ferrule/models';
import { type Tool, ToolError } from '@ferrule/sdk';
import { replyOfModel, sightIn, visionInstructions } from '@ferrule/service';
import type { ConnectorPorts } from '@ferrule/tools-connector';
import { wholeFiles, pathRules } from '@ferrule/tools-files';
import { type ImagePorts, imageTools } from '@ferrule/tools-images';
import { askerOf } from '../tools/ask-service.js';
import type { FamilyPorts } from '../tools/families.js';
import { storeBlob } from '../tools/store-blob.js';
import { blobFiles } from './blob-files.js';

/** A model's refusal, or a budget without room, is the tool's failure. */
function asToolError(error: unknown): never {
  if (error instanceof ModelError)
    throw new ToolError(`The vision model failed. ${error.message}`, {
      reason: error.kind === 'unauthorized' ? 'unauthorised' : error.kind,
      retryable: error.kind === 'unavailable',
    });
  if (error instanceof FerruleError && hasCode(error, 'rate_limited', 'invalid', 'not_found'))
    throw new ToolError(error.message);
  throw error;
}

export function imagesFamily(connector: ImagesConnector, ports: ConnectorPorts, runner: FamilyPorts): Tool[] {
  const { settings, services } = runner;
  const { tools, visionModel: model } = settings.configuration;
  const ask = askerOf(services);
  const look: ImagePorts['look'] = (picture, task, text, { tenant, signal, traceparent }) => {
    const question = { tenant, model, picture, text, instructions: visionInstructions(task) };
    return replyOfModel(runner, { ...question, purpose: 'runs' }, { signal, traceparent })
      .then(sightIn)
      .catch(asToolError);
  };
  return imageTools(connector, {
    ...ports,
    ...(model !== undefined && { look }),
    files: wholeFiles({
      workspaceOf: ({ tenant }) => settings.workspaceOf(tenant),
      isClosed: pathRules(tools.files),
    }),
    imagesSoFar: async (context) => (await ask('sessions.images', { runId: context.runId }, context)).images,
    storeBlob: ({ data, mediaType }, name, { tenant }) =>
      storeBlob(services, tenant, data, { mediaType, name }),
    readBlob: async (id, maxBytes, { tenant }) =>
      (await blobFiles({ services, tenant }).read(id, maxBytes)).bytes,
  });
}
