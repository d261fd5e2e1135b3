import { Composer, type Document, Lexer, type LineCounter, Parser } from 'yaml';
import { limits } from './limits.js';

const lexemesPerStep = 20_000;

export interface YamlBounds {
  /** Of the parser's stack, which also holds the document and a scalar. */
  depth: number;
  tooManyTokens(): Error;
  tooDeep(offset: number): Error;
}

/**
 * As `parseAllDocuments`, but text with too many tokens or levels is refused before its tree is built, and repeated
 * keys are not looked for. It yields between steps, for a caller that has to let other work in.
 */
export function* parseYamlInSteps(
  text: string,
  bounds: YamlBounds,
  lineCounter?: LineCounter,
): Generator<void, Iterable<Document.Parsed>> {
  const lexemes: string[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    if (lexemes.push(lexeme) > limits.yamlTokens) throw bounds.tooManyTokens();
    if (lexemes.length % lexemesPerStep === 0) yield;
  }
  const parser = new Parser(lineCounter?.addNewLine);
  lineCounter?.addNewLine(0);
  const tokens = [];
  for (const [index, lexeme] of lexemes.entries()) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > bounds.depth) throw bounds.tooDeep(parser.offset);
    if ((index + 1) % lexemesPerStep === 0) yield;
  }
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'error' });
  return composer.compose([...tokens, ...parser.end()]);
}
