import type { Json } from '@ferrule/contracts';
import { compileTemplate } from '../../libs/contracts/src/workflow/expression.js';
import { parseFeed } from '../../libs/tools/feeds/src/parse-feed.js';

/** A feed's items with their texts, which are otherwise read only when asked for. */
export const readFeed = (xml: string) =>
  parseFeed(xml, 'https://a.invalid/')?.items.map((item) => ({ ...item, text: item.text() }));

export const fill = (template: string, input: Json) =>
  compileTemplate(template, 'step').evaluate({ input, metadata: {}, user: '', steps: {}, errors: {} });
