import { z } from 'zod';
import { durationBetween } from './duration.js';
import { AnyHttpUrl } from './http-fields.js';
import { SecretSource } from './secret-source.js';

const AbsolutePath = z.string().startsWith('/', 'must be an absolute path');
const image = z
  .string()
  .min(1)
  .default('python:3.13-slim')
  .describe('It needs Python 3.9 or later, and bash.');
const CommandPatterns = z.array(z.string().trim().min(1));

const Bubblewrap = z.strictObject({
  program: z.string().min(1).default('bwrap').describe('A name on PATH, or a path.'),
  readOnly: z
    .array(AbsolutePath)
    .default([])
    .describe('Further host folders to show, such as a Python environment.'),
});

const Docker = z.strictObject({
  host: z
    .string({ error: "is required: the engine's socket or address" })
    .regex(
      /^(unix:\/\/\/.+|https?:\/\/[^/\s@]+\/?)$/,
      'must be unix:///PATH, http://HOST:PORT or https://HOST:PORT',
    ),
  image,
  runtime: z.string().min(1).optional().describe('Such as runsc, for gVisor.'),
  caFile: z.string().min(1).optional(),
  certFile: z.string().min(1).optional(),
  keyFile: z.string().min(1).optional(),
});

const Kubernetes = z
  .strictObject({
    url: AnyHttpUrl.optional().describe(
      "The API server. Without it, the runner's own cluster and service account.",
    ),
    token: SecretSource.optional(),
    caFile: z.string().min(1).optional(),
    namespace: z.string().regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be the name of a namespace'),
    image,
    runtimeClassName: z.string().min(1).optional(),
  })
  .refine(({ url, token }) => url === undefined || token !== undefined, {
    path: ['token'],
    error: 'is required with `url`',
  });

/** `sandbox` in ferrule.yaml. */
export const SandboxConfiguration = z
  .strictObject({
    backend: z.enum(['bubblewrap', 'docker', 'kubernetes', 'none']).default('bubblewrap'),
    bubblewrap: Bubblewrap.prefault({}),
    docker: Docker.optional(),
    kubernetes: Kubernetes.optional(),
    concurrency: z
      .int()
      .min(1)
      .default(8)
      .describe('Python and shell calls that one runner executes at a time.'),
    limits: z
      .strictObject({
        timeout: durationBetween(100, 21_600_000).default('1m'),
        cpuTime: durationBetween(100).default('1m').describe("Of all a sandbox's processes together."),
        cpus: z.number().min(0.01).default(1).describe('For Docker and Kubernetes.'),
        memoryMb: z.int().min(32).default(512),
        processes: z.int().min(2).default(64).describe('Threads count too.'),
        diskMb: z.int().min(1).default(128).describe('For each of /work and /tmp.'),
        outputKb: z.int().min(1).max(16_384).default(1024),
      })
      .prefault({}),
    python: z
      .strictObject({
        program: z.string().min(1).default('python3').describe('As it is found inside the sandbox.'),
        imports: z
          .array(z.string().min(1))
          .optional()
          .describe('What code may import. No security boundary.'),
      })
      .prefault({}),
    shell: z
      .strictObject({ allow: CommandPatterns.optional(), deny: CommandPatterns.default([]) })
      .prefault({}),
    background: z
      .strictObject({
        perSession: z.int().min(1).default(4),
        perRunner: z.int().min(1).default(16),
        lifetime: durationBetween(100, 86_400_000).default('30m'),
      })
      .prefault({}),
  })
  .superRefine((sandbox, context) => {
    for (const name of ['docker', 'kubernetes'] as const) {
      if ((sandbox.backend === name) === (sandbox[name] !== undefined)) continue;
      const message = sandbox[name]
        ? `is used only with \`backend: ${name}\``
        : 'is required for this backend';
      context.addIssue({ code: 'custom', path: [name], message });
    }
  });
export type SandboxConfiguration = z.infer<typeof SandboxConfiguration>;
