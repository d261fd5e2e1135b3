import { writeYaml } from '@ferrule/contracts/write-yaml';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pathMatcher } from '../../apps/memory/src/notes/patterns.js';
import { readSkill } from '../../apps/memory/src/notes/read-skill.js';
import { parseYamlFile } from '../../libs/service/src/settings/yaml-file.js';
import { replaceText } from '../../libs/tools/files/src/replace-text.js';
import { composeMail, Letter } from '../../libs/tools/gmail/src/compose-mail.js';
import { parseMail, plainLines } from '../../libs/tools/gmail/src/parse-mail.js';
import { bibtexOf } from '../../libs/tools/papers/src/bibtex.js';
import { forAll, textOf } from './seeded.js';
import { fill, readFeed } from './subjects.js';
import { tokens } from './tokens.js';

const oneOf = fc.constantFrom;

describe('text stays text', () => {
  it('in a template, escaped or as a value', () =>
    forAll({ text: textOf(tokens.template), input: textOf(tokens.template) }, ({ text, input }) => {
      const template = `${text.split('${').join('$${')} \${input} \${${JSON.stringify(`}${input}`)}}`;
      expect(fill(template, input)).toBe(`${text} ${input} }${input}`);
    }));

  it('in a feed', () =>
    forAll({ text: textOf(tokens.feed) }, ({ text }) => {
      const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
      const items = readFeed(
        `<feed><entry><title>${escaped}</title><summary>${escaped}</summary></entry></feed>`,
      );
      const words = (line) => line.split(/\s+/).filter(Boolean);
      expect(items.map(({ title, text }) => [words(title), words(text)])).toEqual([
        [words(text), words(text)],
      ]);
    }));

  it('in BibTeX: it ends no field, starts no comment and reads no file', () => {
    const text = textOf(tokens.tex, 10);
    return forAll({ title: text, authors: fc.array(text), venue: text, pages: text, url: text }, (paper) => {
      let [entry, outer] = [bibtexOf(paper), ''];
      expect(bibtexOf({ ...paper, url: undefined })).not.toMatch(/\\input|(?<!\\)[%#]|\^\^/);
      entry = entry.replace(/^@misc\{\w+,\n([^]*)\n\}$/, '$1');
      while (outer !== entry) entry = (outer = entry).replace(/\{[^{}]*\}/g, '');
      expect(entry).toMatch(/^ {2}title = (,\n {2}(author|note|pages|url) = )*$/);
    });
  });

  it('in a mail', () => {
    const subject = textOf(tokens.mail).filter((text) => Letter.shape.subject.safeParse(text).success);
    return forAll({ subject, text: textOf(tokens.mail, 60) }, async ({ subject, text }) => {
      const raw = await composeMail({
        to: ['a@a.invalid'],
        cc: [],
        bcc: [],
        subject,
        text: `x${text}`,
        files: [],
      });
      const mail = await parseMail(raw.toString('base64url'));
      const spaced = (line) => line.replace(/\s+/g, ' ').trim();
      expect([spaced(mail.subject), mail.text, mail.bcc]).toEqual([
        spaced(subject),
        plainLines(`x${text}`),
        [],
      ]);
    });
  });

  it("in a skill's description", () =>
    forAll({ text: textOf(tokens.yaml) }, async ({ text }) => {
      const fields = { name: 'a', description: `x${text}x` };
      expect(await readSkill(`---\n${writeYaml(fields)}---\nBody`)).toEqual(fields);
    }));

  it('in a definition that is written out and read again', () =>
    forAll({ text: textOf(tokens.yaml), width: oneOf(0, 20, 100) }, ({ text, width }) => {
      const value = { spec: { text, list: [text], fields: { [`x${text}`]: 1 } } };
      const [read] = parseYamlFile(Buffer.from(writeYaml(value, width)), 'a.yaml');
      expect(read.value).toEqual(value);
    }));

  it('in a glob, once it is escaped', () =>
    forAll(
      { name: textOf(tokens.glob, 8).map((text) => `x${text.normalize()}x`.normalize()) },
      ({ name }) => {
        const matches = pathMatcher(name.replace(/[*?[\]{},\\]/g, '\\$&'));
        expect([name, `${name}x`, name.slice(1)].map(matches)).toEqual([true, false, false]);
      },
    ));

  it('in an edit of a file', () => {
    const text = (maxLength) =>
      fc.string({ unit: oneOf('a', 'a', 'b', '\n', '$&'), minLength: 1, maxLength });
    return forAll(
      { before: text(9), oldText: text(3), after: text(9), newText: text(3), end: oneOf('\n', '\r\n') },
      (given) => {
        const { before, oldText, after, newText, end } = given;
        const file = `${before}${oldText}${after}\n`;
        const edited = replaceText(file.replaceAll('\n', end), { oldText, newText, all: true }, Infinity);
        expect(edited.text).toBe(file.split(oldText).join(newText).replaceAll('\n', end));
      },
    );
  });
});
