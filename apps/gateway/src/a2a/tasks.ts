import {
  type AgentSummary,
  eachItem,
  ExternalId,
  hasCode,
  invalid,
  isFinal,
  limits,
  type Run,
  RunId,
  type RunStatus,
  sha256,
} from '@ferrule/contracts';
import { z } from 'zod';
import { listAgents, requireAgent, wantsJson } from '../protocols/agents.js';
import type { Caller } from '../protocols/caller.js';
import { startOnce } from '../protocols/start-once.js';
import { refusal } from './json-rpc.js';
import { contentOf, filesOf, type Message, type SendMessage, unlessEmpty } from './messages.js';
import { idsOf, openRequestsOf } from './task-status.js';
import { bareTaskOf, type Task, TaskView } from './task-view.js';

/** The status of the runs in a state, where they have only one. */
const statuses: Record<string, RunStatus | undefined> = {
  TASK_STATE_SUBMITTED: 'queued',
  TASK_STATE_INPUT_REQUIRED: 'waiting',
  TASK_STATE_AUTH_REQUIRED: 'waiting',
  TASK_STATE_COMPLETED: 'completed',
  TASK_STATE_FAILED: 'failed',
  TASK_STATE_CANCELED: 'cancelled',
};

export const ListTasks = z.object({
  contextId: unlessEmpty(ExternalId),
  status: unlessEmpty(
    z.enum(['TASK_STATE_UNSPECIFIED', 'TASK_STATE_WORKING', 'TASK_STATE_REJECTED', ...Object.keys(statuses)]),
  ),
  pageSize: z.int().min(1).max(100).default(50),
  pageToken: unlessEmpty(z.string()),
  statusTimestampAfter: unlessEmpty(z.iso.datetime({ offset: true })),
  includeArtifacts: z.boolean().nullish(),
});

/** A2A's operations for one caller, at the address of one agent or of all. */
export class Tasks {
  constructor(
    private readonly caller: Caller,
    private readonly origin: string,
    private readonly agent?: string,
  ) {}

  view({ id }: Run, inlineBytes: number = limits.inlineArtifactsBytes): TaskView {
    return new TaskView(this.caller, this.origin, id, inlineBytes);
  }

  async require(id: string): Promise<Run> {
    const missing = refusal('TASK_NOT_FOUND', `There is no task "${id.slice(0, 128)}".`);
    if (!RunId.safeParse(id).success) throw missing;
    const run = await this.caller.call('runs.get', { id }, { traced: false }).catch((error: unknown) => {
      throw hasCode(error, 'not_found') ? missing : error;
    });
    if (run.agent === undefined || run.agent !== (this.agent ?? run.agent)) throw missing;
    return run;
  }

  /** Starts a run, or answers the question of one. */
  async send({ message, configuration, metadata }: SendMessage): Promise<Run> {
    if (configuration?.taskPushNotificationConfig)
      throw refusal('PUSH_NOTIFICATION_NOT_SUPPORTED', 'Push notifications are not supported.');
    if (message.taskId !== undefined) return this.answer(await this.require(message.taskId), message);
    const agent = await this.agentFor(message);
    // Two callers may well choose the same message id.
    const identity = JSON.stringify([this.caller.scope.principal.name, agent.name, message.messageId]);
    const id = `a2a-${sha256(identity).slice(0, 32)}`;
    return startOnce(this.caller, id, {
      agent: agent.name,
      input: contentOf(message, wantsJson(agent.input)),
      files: filesOf(message),
      sessionId: message.contextId ?? id,
      userId: message.metadata?.userId,
      metadata: { ...metadata, protocol: 'a2a', messageId: message.messageId },
    });
  }

  async cancel(id: string): Promise<Task> {
    const run = await this.require(id);
    const { status } = isFinal(run.status) ? run : await this.caller.call('runs.cancel', { id });
    if (status === 'completed' || status === 'failed')
      throw refusal('TASK_NOT_CANCELABLE', `The task "${id}" has already ${status}.`);
    return this.view(run).read();
  }

  async list(request: z.infer<typeof ListTasks>): Promise<object> {
    const {
      contextId,
      status = 'TASK_STATE_UNSPECIFIED',
      pageSize,
      pageToken,
      statusTimestampAfter: after,
    } = request;
    const filter = {
      agent: this.agent,
      sessionId: contextId,
      status: statuses[status],
      metadata: { protocol: 'a2a' },
    };
    const { items, next } = await this.caller.call('runs.list', {
      ...filter,
      limit: pageSize,
      cursor: pageToken,
    });
    const tasks: Task[] = [];
    for (const run of items) {
      const task = request.includeArtifacts
        ? await this.view(run, 0).read()
        : await bareTaskOf(this.caller, run);
      const { state, timestamp = run.createdAt } = task.status;
      const isRecent = after === undefined || Date.parse(timestamp) >= Date.parse(after);
      if (isRecent && [state, 'TASK_STATE_UNSPECIFIED'].includes(status)) tasks.push(task);
    }
    return { tasks, nextPageToken: next ?? '', pageSize, totalSize: tasks.length };
  }

  private async agentFor({ metadata }: Message): Promise<AgentSummary> {
    const name = this.agent ?? metadata?.agent;
    if (name !== undefined) return requireAgent(this.caller, name);
    const [only, ...others] = await listAgents(this.caller);
    if (only && others.length === 0) return only;
    const message = 'is required at this address. Or send to the address of one agent, /a2a/NAME';
    throw invalid('request', [{ path: ['message', 'metadata', 'agent'], message }]);
  }

  private async answer(run: Run, message: Message): Promise<Run> {
    const { caller } = this;
    const { messageId, contextId } = message;
    const refuse = (field: string, problem: string) =>
      invalid('request', [{ path: ['message', field], message: problem }]);
    if (contextId !== undefined && contextId !== idsOf(run).contextId)
      throw refuse('contextId', "is not the task's");
    // The question is read first. Otherwise a repeat could miss its twin, and then answer the next question.
    const { open, question } = await openRequestsOf(caller, run);
    if (await this.hasAnswered(run, messageId)) return run;
    if (!question) {
      const why = isFinal(run.status)
        ? 'has ended. Leave out `taskId` to start another in its context'
        : open.length > 0
          ? 'waits for an approver, and a message cannot decide that'
          : 'has asked nothing';
      throw refusal('UNSUPPORTED_OPERATION', `The task "${run.id}" ${why}.`);
    }
    if (filesOf(message).length > 0) throw refuse('parts', 'must be text or data: an answer takes no files');
    const answer = contentOf(message, wantsJson(question.form));
    await caller
      .call('approvals.answer', { id: question.id, answer, messageId })
      .catch(async (error: unknown) => {
        if (!hasCode(error, 'conflict') || !(await this.hasAnswered(run, messageId))) throw error;
      });
    return run;
  }

  private async hasAnswered({ id }: Run, messageId: string): Promise<boolean> {
    const filter = { runId: id, status: 'answered' as const, limit: limits.pageItems };
    const answered = eachItem((cursor) =>
      this.caller.call('approvals.list', { ...filter, cursor }, { traced: false }),
    );
    for await (const { votes } of answered) if (votes.at(-1)?.messageId === messageId) return true;
    return false;
  }
}
