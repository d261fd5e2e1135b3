import { Duration, durationMs, FerruleError, readTraceContext, traceHeaders } from '@ferrule/contracts';
import { ToolError } from '@ferrule/sdk';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findImages } from '../../apps/agent-orchestrator/src/images/find-images.js';
import { judgeByRules } from '../../apps/memory/src/extraction/judge-by-rules.js';
import { pathMatcher } from '../../apps/memory/src/notes/patterns.js';
import { readSkill } from '../../apps/memory/src/notes/read-skill.js';
import { RequestReader, simpleQuery } from '../../libs/database/src/embedded/wire-messages.js';
import { MarkupScanner } from '../../libs/models/src/text-protocol/markup-scanner.js';
import { readCall } from '../../libs/models/src/text-protocol/read-call.js';
import { calendarOf } from '../../libs/service/src/settings/calendar.js';
import { parseYamlFile } from '../../libs/service/src/settings/yaml-file.js';
import { checkStatement } from '../../libs/tools/databases/src/sqlite.js';
import { concealing } from '../../libs/tools/http/src/conceal.js';
import { judgeCommand } from '../../libs/tools/sandbox/src/shell/judge-command.js';
import { cuts, forAll, noiseOf, piecesAt, textOf } from './seeded.js';
import { fill, readFeed } from './subjects.js';
import { tokens } from './tokens.js';

const oneOf = fc.constantFrom;
const rss = (items) => `<rss><channel>${items}</channel></rss>`;

// A refusal is of the class that is given. Anything else that is thrown, such as a TypeError, is a crash.
it.for([
  ['RSS', tokens.feed, (text) => readFeed(rss(`<item>${text}`)), ToolError],
  ['Atom', tokens.feed, (text) => readFeed(`<feed><entry>${text}</feed>`), ToolError],
  ['a template', tokens.template, (text) => fill(text, { a: 1 }), Error],
  ['cron', tokens.cron, async (cron) => (await calendarOf({ cron }, 0))(0), Error],
  ['a glob', tokens.glob, (text) => pathMatcher(text)('a/a'), FerruleError],
  ['a skill', tokens.yaml, (text) => readSkill(`---\n${text}\n---`), FerruleError],
  ['a file of definitions', tokens.yaml, (text) => parseYamlFile(Buffer.from(text), 'a.yaml'), FerruleError],
  ['a command line', tokens.shell, (text) => judgeCommand(text, { deny: ['ls'] })],
  ["a model's call", tokens.reply, readCall],
  ['a text with images', tokens.images, findImages],
  ['a message with facts', tokens.speech, (text) => judgeByRules(text, 1.8e12)],
])('reads or refuses anything as %s', ([, own, read, refusal]) =>
  forAll({ text: noiseOf(own) }, async ({ text }) => {
    try {
      await read(text);
    } catch (error) {
      if (error.constructor !== refusal) throw error;
    }
  }),
);

describe('a stream that is cut anywhere', () => {
  function scan(text, places) {
    const shown = { text: '', reasoning: '' };
    const scanner = new MarkupScanner((type, piece) => (shown[type] += piece));
    for (const piece of piecesAt(places, text.length)) scanner.push(text.slice(...piece));
    scanner.end();
    return { ...shown, calls: scanner.calls };
  }

  it("gives the same of a model's reply", () =>
    forAll({ text: textOf(tokens.reply), cuts }, ({ text, cuts }) =>
      expect(scan(text, cuts)).toEqual(scan(text, [])),
    ));

  it('gives each call with its arguments, whatever tags they hold', () =>
    forAll({ values: fc.array(textOf(tokens.reply, 6)), cuts }, ({ values, cuts }) => {
      const written = values.map(
        (value) => `<tool_call>${JSON.stringify({ name: 'a', arguments: { value } })}</tool_call>`,
      );
      const { text, calls } = scan(`Wait.\n${written.join('\n')}`, cuts);
      expect([text, calls.map((call) => JSON.parse(readCall(call).argumentsText).value)]).toEqual([
        'Wait.',
        values,
      ]);
    }));

  it("gives each of a PostgreSQL client's statements", () =>
    forAll({ queries: fc.array(textOf(['S', 'Q', 'X'])), cuts }, ({ queries, cuts }) => {
      const sent = [Buffer.from('0000000800030000', 'hex'), ...queries.map(simpleQuery)];
      const [bytes, reader] = [Buffer.concat(sent), new RequestReader()];
      const read = piecesAt(cuts, bytes.length).flatMap((piece) => [
        ...reader.read(bytes.subarray(...piece)),
      ]);
      expect(read.map((request) => request.bytes)).toEqual(sent);
    }));
});

describe('a guard', () => {
  const inside = (end) => textOf(tokens.sql, 5).map((text) => text.split(end).join(' '));
  const gap = fc
    .array(
      fc.oneof(
        oneOf(' ', '\n'),
        inside('\n').map((text) => `--${text}\n`),
        inside('*/').map((text) => `/* ${text} */`),
      ),
    )
    .map((parts) => parts.join(''));

  it("sees SQLite's statement, whatever its comments and texts hold", () =>
    forAll({ gap, text: inside("'") }, ({ gap, text }) => {
      const check = (sql) => () => checkStatement({ sql, parameters: [] });
      expect(check(`${gap}select '${text}' ${gap};${gap}`)).not.toThrow();
      expect(check(`${gap}vacuum into 'copy.db'`)).toThrow('not offered');
      expect(check(`select '${text}' ${gap}; drop table a`)).toThrow('one statement only');
    }));

  it('sees a denied program however it is quoted and wrapped', () => {
    const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
    const spellings = (letter) =>
      oneOf(
        letter,
        `\\${letter}`,
        `"${letter}"`,
        `'${letter}'`,
        `$'\\x${letter.charCodeAt(0).toString(16)}'`,
      );
    const wrapper = oneOf(
      ...[
        (line) => `bash -c ${quoted(line)}`,
        (line) => `env A=1 sh -c ${quoted(line)}`,
        (line) => `eval ${quoted(line)}`,
      ],
      ...[
        (line) => `echo "$( ${line} )"`,
        (line) => `ls | { ${line}; }`,
        (line) => `if ls; then ${line}; fi`,
      ],
      ...[(line) => `cat <( ${line} )`, (line) => `a=$( ${line} )`, (line) => `ls # it's\n${line}`],
    );
    return forAll(
      { letters: fc.tuple(...[...'curl'].map(spellings)), wrappers: fc.array(wrapper, { maxLength: 3 }) },
      ({ letters, wrappers }) => {
        const line = wrappers.reduce((inner, wrap) => wrap(inner), `${letters.join('')} x`);
        expect(judgeCommand(line, { deny: ['curl'] }), line).toEqual({
          refusal: '"curl" is on the deny list.',
        });
      },
    );
  });

  it('sees a secret in a response, as it is or escaped', () => {
    const spelling = oneOf(
      (text) => text,
      (text) => JSON.stringify(text).slice(1, -1),
      encodeURIComponent,
    );
    const around = textOf(tokens.secrets, 4);
    return forAll({ middle: around, around, spelling }, ({ middle, around, spelling }) => {
      const secret = `key-${middle}-xyzzy`;
      expect(concealing([secret])(`${around} ${spelling(secret)} ${around}`)).not.toContain('xyzzy');
    });
  });
});

it('gives a calendar ticks that do not depend on when it is asked, also across a clock change', () => {
  const cron = fc.tuple(
    oneOf('0', '30', '*/20'),
    oneOf('*', '0', '2', '1-3', '*/2'),
    oneOf('* * *', '* * 0'),
  );
  const change = oneOf(
    ...[
      ['Europe/Paris', '2027-03-28T01:00Z'],
      ['America/New_York', '2027-11-07T06:00Z'],
    ],
    ...[
      ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
      ['America/Santiago', '2027-09-05T04:00Z'],
    ],
  );
  const minutes = fc.noBias(fc.integer({ min: -240, max: 120 }));
  return forAll(
    { cron, change, minutes, share: fc.noBias(fc.nat(99)) },
    async ({ cron, change, minutes, share }) => {
      const next = await calendarOf({ cron: cron.join(' '), timeZone: change[0] }, 0);
      const after = Date.parse(change[1]) + minutes * 60_000;
      const tick = next(after);
      expect([next(after + Math.floor(((tick - after) * share) / 100)), next(tick - 1)]).toEqual([
        tick,
        tick,
      ]);
      expect([tick > after, next(tick) > tick]).toEqual([true, true]);
    },
  );
});

it('finds an image in base64 at its place, with its bytes', () =>
  forAll(
    {
      around: textOf(),
      rest: fc.uint8Array({ minLength: 30, maxLength: 300, size: 'max' }),
      width: oneOf(64, 76, 999),
    },
    ({ around, rest, width }) => {
      const data = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), rest]);
      const written = data
        .toString('base64')
        .match(new RegExp(`.{1,${width}}`, 'g'))
        .join('\n');
      const text = `${around} ${written} ${around}`;
      const [{ picture, span }] = findImages(text);
      expect([picture.data, text.slice(...span)]).toEqual([data, written]);
    },
  ));

it('adds up the parts of a duration', () =>
  forAll({ h: fc.nat(999), m: fc.nat(999), ms: fc.nat(99_999) }, ({ h, m, ms }) =>
    expect(durationMs(Duration.parse(`${h}h${m}m${ms / 1000}s${ms}ms`))).toBe((h * 60 + m) * 60_000 + 2 * ms),
  ));

it('reads the trace context that it writes', () => {
  const id = (digits) =>
    fc.bigInt(1n, 16n ** BigInt(digits) - 1n).map((value) => value.toString(16).padStart(digits, '0'));
  return forAll({ traceId: id(32), spanId: id(16), sampled: fc.boolean() }, (context) =>
    expect(readTraceContext(traceHeaders(context))).toEqual(context),
  );
});
