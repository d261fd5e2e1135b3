import { hasCode } from '@ferrule/contracts';
import { ToolError } from '@ferrule/sdk';
import type { VoicePorts } from '@ferrule/tools-voice';
import { askerOf } from '../tools/ask-service.js';
import type { FamilyPorts } from '../tools/families.js';
import { storeBlob } from '../tools/store-blob.js';
import { grantedChannel } from '../triggers/granted-channel.js';

/** Speech is made by a run of its own, which gives it the gate, a journal, retention and its caller's trace. */
export function voicePorts({ services, definitions }: FamilyPorts): VoicePorts {
  const ask = askerOf(services);
  return {
    async checkChannel(name, context) {
      await ask(
        'definitions.get',
        { kind: 'Channel', name: await grantedChannel(definitions, name, context) },
        context,
      );
    },
    async renderLater(input, inSession, context) {
      const { callId, runId, userId, sessionId } = context;
      const run = {
        id: `speech:${callId}`,
        userId,
        sessionId: inSession ? sessionId : undefined,
        metadata: { speechOf: runId },
      };
      return (await ask('tools.call', { name: 'voice_render', arguments: input, ...run }, context)).id;
    },
    store: (bytes, details, { tenant }) => storeBlob(services, tenant, bytes, details),
    send(channel, text, audio, context) {
      const { callId, runId, userId } = context;
      const notice = { title: 'A spoken message', text, audio };
      return ask('notify.send', { channel, notice, callId, runId, userId }, context).catch(
        (error: unknown) => {
          // Trying again would pay for the speech again.
          throw hasCode(error, 'rate_limited') ? new ToolError(error.message) : error;
        },
      );
    },
  };
}
