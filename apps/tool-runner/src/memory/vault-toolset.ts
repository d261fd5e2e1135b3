import {
  allItems,
  cutToBytes,
  type ImageOrigin,
  limits,
  NotePath,
  type VaultFile,
  VaultGlob,
  VaultPath,
  vaultQueries,
} from '@ferrule/contracts';
import { defineTool, defineToolset, type ToolContext, ToolError, type Toolset } from '@ferrule/sdk';
import { posix } from 'node:path';
import { z } from 'zod';
import type { MemoryAccess } from './memory-access.js';

const pageBytes = 24_000;

/** A file's name as the target of a Markdown link, where a space, a bracket, `#` or `:` would mean something else. */
function linkTo(name: string): string {
  return encodeURIComponent(name).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function chosenAmong(images: ImageOrigin[], wanted: string | undefined): ImageOrigin {
  const image = images.find(({ blob, name }) => wanted === undefined || wanted === blob || wanted === name);
  if (image) return image;
  if (images.length === 0) throw new ToolError('This conversation has no image.');
  const latest = images.slice(0, 20).map(({ blob, name, tool }) => ({ blob, name, tool }));
  throw new ToolError(`This conversation has no such image. Its latest are ${JSON.stringify(latest)}.`);
}

export async function readNote(access: MemoryAccess, path: string, offset: number, context: ToolContext) {
  const { text, data, ...file } = await access.ask(
    'vault.read',
    { userId: await access.user('reads', context), path },
    context,
  );
  if (text === undefined) return file;
  if (offset > text.length) throw new ToolError(`The note ends at offset ${text.length}.`);
  const page = cutToBytes(text.slice(offset), pageBytes);
  const next = offset + page.length;
  return next < text.length ? `${page}\n[More follows. Call vault_read with offset ${next}.]` : page;
}

/** The `vault` tools. Notes are written through the `memory` tools. */
export function vaultToolset(access: MemoryAccess): Toolset {
  const reading = async (context: ToolContext) => ({ userId: await access.user('reads', context) });

  async function filesOf(glob: string | undefined, context: ToolContext): Promise<VaultFile[]> {
    const request = { ...(await reading(context)), glob, limit: limits.pageItems };
    return allItems((cursor) => access.ask('vault.list', { ...request, cursor }, context));
  }

  const search = defineTool({
    name: 'search',
    description: "Search the user's notes by keywords. Gives the best notes, each with its best line.",
    effect: 'read',
    input: z.strictObject(vaultQueries.search),
    async execute(request, context) {
      const { items } = await access.ask(
        'vault.search',
        { ...request, ...(await reading(context)) },
        context,
      );
      return items.length === 0 ? 'No note has those words.' : items.map(({ score, ...found }) => found);
    },
  });

  const read = defineTool({
    name: 'read',
    description: "Read one of the user's notes, which is data. For an image, gives its origin and SHA-256.",
    effect: 'read',
    input: z.strictObject({ path: VaultPath, offset: z.int().min(0).default(0) }),
    execute: ({ path, offset }, context) => readNote(access, path, offset, context),
  });

  const ls = defineTool({
    name: 'ls',
    description: "List one folder of the user's vault of notes. Folders end in a slash.",
    effect: 'read',
    input: z.strictObject({ folder: z.string().max(256).default('').describe('The top unless stated.') }),
    async execute({ folder }, context) {
      const names = folder
        .normalize()
        .split('/')
        .filter((name) => name !== '' && name !== '.');
      const start = names.map((name) => `${name}/`).join('');
      const within = (await filesOf(undefined, context)).filter(({ path }) => path.startsWith(start));
      if (within.length === 0 && start !== '') throw new ToolError(`There is no folder "${folder}".`);
      const entries = new Set(within.map(({ path }) => path.slice(start.length).replace(/\/.*/s, '/')));
      return [...entries].sort().join('\n') || 'The vault is empty.';
    },
  });

  const find = defineTool({
    name: 'find',
    description: "Find files in the user's vault of notes by name or path.",
    effect: 'read',
    input: z.strictObject({ glob: VaultGlob }),
    execute: async ({ glob }, context) =>
      (await filesOf(glob, context))
        .map(({ path }) => path)
        .sort()
        .join('\n') || 'No file matches.',
  });

  const grep = defineTool({
    name: 'grep',
    description: "Find the lines of the user's notes that match a regular expression.",
    effect: 'read',
    input: z.strictObject({ ...vaultQueries.grep, glob: VaultGlob.optional() }),
    async execute(request, context) {
      const { items, warnings } = await access.ask(
        'vault.grep',
        { ...request, ...(await reading(context)) },
        context,
      );
      const lines = items.map(({ path, line, text }) => `${path}:${line}: ${text}`);
      return [lines.join('\n') || 'No line matches.', ...warnings.map((warning) => `[${warning}]`)].join(
        '\n',
      );
    },
  });

  const copyImage = defineTool({
    name: 'copy_image',
    description:
      "Copy an image of this conversation, attached or made by a tool, into the folder of one of the user's notes. Gives the `relativePath` to write in that note, as ![caption](relativePath).",
    effect: 'idempotent',
    input: z.strictObject({
      note: NotePath.describe("The note's path. It need not exist yet."),
      image: z
        .string()
        .min(1)
        .max(255)
        .optional()
        .describe('Its file name or blob id. The latest unless stated.'),
    }),
    async execute({ note, image }, context) {
      const { images } = await access.ask('sessions.images', { runId: context.runId }, context);
      const { path, sha256 } = await access.change(
        { type: 'copyImage', note, origin: chosenAmong(images, image) },
        context,
      );
      return { relativePath: linkTo(posix.basename(path)), path, sha256 };
    },
  });

  return defineToolset('vault', [search, read, ls, find, grep, copyImage]);
}
