import { asText, type BlobReference, flawOf, type Json, limits, type ToolResult } from '@ferrule/contracts';
import type { Conceal } from '@ferrule/tools-http';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';

type StoreBlob = (content: Uint8Array, mediaType: string) => Promise<BlobReference>;

const mediaTypePattern = /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/;

/** Never rejects: the call has ended, whatever becomes of its files. */
export async function toToolResult(
  { content: blocks, structuredContent, isError }: CallToolResult,
  conceal: Conceal,
  store: StoreBlob,
): Promise<ToolResult> {
  const artifacts: BlobReference[] = [];

  async function keep(data: string, declared = ''): Promise<string> {
    const mediaType = mediaTypePattern.test(declared) ? declared : 'application/octet-stream';
    const bytes = Buffer.from(data, 'base64');
    const file = `A file (${mediaType}, ${bytes.length} bytes)`;
    const stored =
      artifacts.length < limits.attachments
        ? await store(bytes, mediaType).catch(() => undefined)
        : undefined;
    if (!stored) return `[${file} could not be kept.]`;
    artifacts.push(stored);
    return `[${file} is ${stored.blob}.]`;
  }

  async function show(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link')
      return `[${block.name}](${block.uri}) ${block.description ?? ''}`.trim();
    if (block.type !== 'resource') return keep(block.data, block.mimeType);
    const { resource } = block;
    return `${resource.uri}\n${'text' in resource ? resource.text : await keep(resource.blob, resource.mimeType)}`;
  }

  const parts: string[] = [];
  for (const block of blocks) parts.push(await show(block));
  // A server that gives both is meant to say the same in each.
  const inText = blocks.some(({ type }) => type === 'text');
  const structured =
    inText || flawOf(structuredContent) ? undefined : (structuredContent as Json | undefined);
  const content =
    parts.length === 0
      ? (structured ??
        (isError ? 'The tool failed and gave no reason.' : 'The tool succeeded with no output.'))
      : [...(structured === undefined ? [] : [asText(structured)]), ...parts].join('\n');
  return {
    success: !isError,
    content: conceal(content),
    ...(artifacts.length > 0 && { metadata: { artifacts } }),
  };
}
