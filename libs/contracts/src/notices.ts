import { z } from 'zod';
import { BlobReference } from './blobs.js';
import { AnyHttpUrl } from './http-fields.js';

export const noticeLimits = {
  title: 150,
  text: 10_000,
  fields: 10,
  fieldName: 80,
  fieldValue: 1000,
} as const;

export const NoticeLevel = z.enum(['info', 'warning', 'critical', 'recovered']);
export type NoticeLevel = z.infer<typeof NoticeLevel>;

/** What is sent on a channel. Every part is plain text, and is shown as such. */
export const Notice = z.strictObject({
  title: z.string().min(1).max(noticeLimits.title),
  text: z.string().max(noticeLimits.text),
  level: NoticeLevel.optional().describe('`info` when left out.'),
  fields: z
    .array(
      z.strictObject({
        name: z.string().min(1).max(noticeLimits.fieldName),
        value: z.string().max(noticeLimits.fieldValue),
      }),
    )
    .max(noticeLimits.fields)
    .optional()
    .describe('Short facts, shown as a list.'),
  link: AnyHttpUrl.max(2000).optional(),
  audio: BlobReference.optional().describe('The text, spoken.'),
});
export type Notice = z.infer<typeof Notice>;

/** At most `length` UTF-16 units, with an ellipsis where it was cut and no character split. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Cuts each part to its limit, for a notice that the platform puts together from others' text. */
export function fitNotice(notice: Notice): Notice {
  return {
    ...notice,
    title: shorten(notice.title, noticeLimits.title),
    text: shorten(notice.text, noticeLimits.text),
    fields: notice.fields?.slice(0, noticeLimits.fields).map(({ name, value }) => ({
      name: shorten(name, noticeLimits.fieldName),
      value: shorten(value, noticeLimits.fieldValue),
    })),
  };
}
