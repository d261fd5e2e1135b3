import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { scoreRanking } from './metrics.js';
import { readCollection } from './read-collection.js';

const header = 'query-id\tcorpus-id\tscore\n';
const clean = {
  'corpus.jsonl':
    '{"_id": "a", "text": "x"}\n{"_id": 2, "title": "y", "text": ""}\n{"_id": "empty", "text": " "}',
  'queries.jsonl': '{"_id": "q", "text": "x"}\n{"_id": "r", "text": "y"}\n{"_id": "unjudged", "text": "z"}\n',
  'qrels.tsv': `${header}q\ta\t2\nq\t2\t1\nr\ta\t0\n`,
};

function read(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), 'ferrule-beir-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries({ ...clean, ...files }))
    writeFileSync(join(folder, name), content);
  return readCollection(folder);
}

it('ranks a document by its best passage, and weighs it by its grade', () => {
  const grades = new Map(Object.entries({ a: 2, b: 1, late: 1 }));
  const scores = scoreRanking(['x', 'x', 'b', 'a', 'b', ...'1234567'.split(''), 'late'], grades);
  expect(scores.ndcg).toBeCloseTo((0.63093 + 1) / (2 + 0.63093 + 0.5), 5);
  expect(scores).toMatchObject({ recall: 2 / 3, mrr: 0.5 });
  expect(scoreRanking([], grades)).toEqual({ ndcg: 0, recall: 0, mrr: 0 });
});

it.each([
  clean['qrels.tsv'],
  Buffer.from(`\uFEFF${clean['qrels.tsv'].replaceAll('\n', '\r\n')}`, 'utf16le'),
  'q\ta\t2\rq\t2\t1\r',
  'q 0 a 2\nq 0 2 1',
  'Judgements;;\n;;\nScore;Query ID;Doc ID\n"2,0";q;a\n;;\n1;q;2\n',
])('reads judgements as people save them: %#', async (judgements) => {
  const { queries, ids, warnings } = await read({ 'qrels.tsv': judgements });
  expect(queries).toEqual([{ text: 'x', grades: new Map(Object.entries({ a: 2, 2: 1 })) }]);
  expect([[...ids], warnings]).toEqual([['a', '2'], ['Left out: 1 empty document.']]);
});

it.each([
  ['corpus.jsonl', '{"_id": "a", "text": "x"}\n\n{"_id": ', ':3: '],
  [
    'corpus.jsonl',
    '{"_id": "a", "text": "x"}\n{"_id": "a", "text": "y"}',
    ':2: the id "a" is also on line 1',
  ],
  ['corpus.jsonl', '{"_id": "a"}', ':1: "text" must be text'],
  ['corpus.jsonl', Buffer.from('\n{"_id": "a", "text": "café"}', 'latin1'), ':2: is not UTF-8'],
  ['corpus.jsonl', `\n[${'{},'.repeat(1_500_000)}{}]`, ':2: the line is over the limit of 4 MiB'],
  ['qrels.tsv', `${header}q\ta\thigh`, ':2: the score "high"'],
  ['qrels.tsv', `${header}q\ta`, ':2: must be query-id'],
  ['qrels.tsv', `${header}q\ta\t1\nq\ta\t2`, ':3: the query "q" has another score'],
  ['qrels.tsv', `${header}s\ta\t1`, ':2: the query "s" is not in'],
  ['qrels.tsv', `${header}q\tb\t1`, ' gives no document'],
])('names the fault in %s: %#', async (name, content, fault) => {
  await expect(read({ [name]: content })).rejects.toThrow(name + fault);
});
