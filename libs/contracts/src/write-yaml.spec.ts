import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { writeYaml } from './write-yaml.js';

it('writes lines of text as a block', () => {
  expect(writeYaml({ spec: { instructions: 'Be brief.\nBe kind.\n' } })).toBe(
    'spec:\n  instructions: |\n    Be brief.\n    Be kind.\n',
  );
});

it.each(['Answer in the language of the question.\r\n \nBe brief.', ' \n', '\n \n'])('keeps %j', (text) => {
  expect(parse(writeYaml({ spec: { text } }))).toEqual({ spec: { text } });
});
