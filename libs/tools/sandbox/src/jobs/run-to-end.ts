import {
  type BlobReference,
  cutToBytes,
  durationMs,
  messageOf,
  type SandboxConfiguration,
} from '@ferrule/contracts';
import { type ToolContext, ToolError, ToolOutput } from '@ferrule/sdk';
import { startWithinMs } from '../sandbox.js';
import { describeEnding } from './describe-ending.js';
import { type Job, type JobSpec, mostArtifacts, mostFileBytes, windUpMs } from './job.js';
import { type Jobs, queueForMs } from './jobs.js';
import { mediaTypeOf } from './media-type.js';
import { readWorkspaceFiles, type Workspace } from './workspace-files.js';

/** What the tools work with. */
export interface Workshop {
  configuration: SandboxConfiguration;
  jobs: Jobs;
  workspaceOf: (context: ToolContext) => Workspace;
  store: (
    context: ToolContext,
    data: Buffer,
    details: { name: string; mediaType: string },
  ) => Promise<BlobReference>;
}

const shownErrorBytes = 6000;

/** A tool's own time-out, which leaves the job's to name the cause. */
export function callTimeout({ limits }: SandboxConfiguration): string {
  return `${Math.ceil((queueForMs + startWithinMs + durationMs(limits.timeout) + windUpMs) / 1000)}s`;
}

export function describeSandbox({ limits }: SandboxConfiguration): string {
  return `Each call gets a fresh sandbox with no network, ${limits.memoryMb} MB of memory and ${limits.timeout}. It starts in /work, which holds only copies of \`files\`. Files written there come back as artifacts; the workspace never changes.`;
}

async function storeFiles({ store }: Workshop, { files }: Job, context: ToolContext) {
  const artifacts: BlobReference[] = [];
  const lines: string[] = [];
  for (const { name: path, data } of files) {
    const name = cutToBytes(path.replace(/[\p{Cc}\p{Cs}]/gu, '_'), 255);
    try {
      const artifact = await store(context, data, { name, mediaType: mediaTypeOf(path, data) });
      artifacts.push(artifact);
      lines.push(`File ${name} (${data.length} bytes): ${artifact.blob}`);
    } catch (error) {
      lines.push(`File ${name} could not be kept: ${messageOf(error)}`);
    }
  }
  return { artifacts, lines };
}

/** The ending and the last errors come before the output, so that cutting a long result keeps them. */
export function runToEnd(
  workshop: Workshop,
  { command, files, env }: Pick<JobSpec, 'command' | 'files' | 'env'>,
  workspacePaths: readonly string[],
  context: ToolContext,
): Promise<ToolOutput> {
  const { jobs, configuration } = workshop;
  const { limits } = configuration;
  return jobs.inTurn(context.signal, async () => {
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const spec: JobSpec = {
      command,
      env,
      timeoutMs: durationMs(limits.timeout),
      outputBytes: limits.outputKb * 1024,
      files: [...files, ...(await readWorkspaceFiles(workshop.workspaceOf(context), workspacePaths))],
      background: false,
      onOutput: (stream, data) => output[stream].push(data),
    };
    const job = await jobs.start(spec, context.signal);
    const ending = await job.ended;
    const report = ending.type === 'ended' ? ending : undefined;
    const [stdout, stderr] = [Buffer.concat(output.stdout), Buffer.concat(output.stderr)];
    const lastErrors = stderr.subarray(-shownErrorBytes).toString();
    const { artifacts, lines } = await storeFiles(workshop, job, context);
    const content = [
      describeEnding(ending, limits, lastErrors),
      ...lines,
      report?.leftOut &&
        `Files left out: ${report.leftOut}. At most ${mostArtifacts} plain files come back, with ${mostFileBytes / 2 ** 20} MB in all, and no links.`,
      lastErrors && `stderr${stderr.length > shownErrorBytes ? ', its end' : ''}:\n${lastErrors}`,
      stdout.length > 0 && `stdout:\n${stdout.toString()}`,
    ]
      .filter(Boolean)
      .join('\n');
    const metadata = {
      artifacts,
      exitCode: report?.code ?? null,
      ...(report?.reason && { limit: report.reason }),
    };
    if (report?.code !== 0 || report.reason) throw new ToolError(content, metadata);
    return new ToolOutput(content, metadata);
  });
}
