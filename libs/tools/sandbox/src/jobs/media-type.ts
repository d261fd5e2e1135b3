import { pictureOf } from '@ferrule/contracts';
import { posix } from 'node:path';

const mediaTypes = new Map(
  Object.entries({
    png: 'image/png',
    jpg: 'image/jpeg',
    jpeg: 'image/jpeg',
    gif: 'image/gif',
    webp: 'image/webp',
    svg: 'image/svg+xml',
    pdf: 'application/pdf',
    json: 'application/json',
    zip: 'application/zip',
    txt: 'text/plain',
    md: 'text/markdown',
    csv: 'text/csv',
    html: 'text/html',
    xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
    docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  }),
);

/** A provider refuses a whole prompt for one image that is none, so a name alone does not make one. */
export function mediaTypeOf(name: string, data: Uint8Array): string {
  const named = mediaTypes.get(posix.extname(name).slice(1).toLowerCase());
  const isMisnamed = /^image\/(?!svg)/.test(named ?? '') && pictureOf(data)?.mediaType !== named;
  return named && !isMisnamed ? named : 'application/octet-stream';
}
