import { FerruleError, type ValidRequest } from '@ferrule/contracts';
import { Database, type Sql } from '@ferrule/database';
import { analyzerFor, fuse } from '@ferrule/retrieval';
import { Injectable } from '@nestjs/common';
import { labelsOf } from '../labels.js';
import type { Ranked } from './chunks.repository.js';
import { checkDimensions, CollectionsRepository } from './collections.repository.js';
import { bestMatches, readPostings, scoreKeywords } from './keywords/score-keywords.js';
import { bestFirst } from './keywords/score-table.js';
import { narrowScope } from './scope.js';
import { type Nearest, VectorIndex } from './vectors/vector-index.js';
import { parseVector } from './vectors/vector-rows.js';

type Search = ValidRequest<'index.search'>;

/** How many chunks each side puts forward, unless the limit is higher. Each then gets both scores. */
const candidates = 100;
const mostHits = 1000;

// The planner's statistics lag behind a bulk load, and every statement here has an index that suits it.
const beginSnapshot = `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
  SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0`;

function check({ text, vector, limit }: Search): void {
  if (!text && !vector) throw new FerruleError('invalid', 'A search needs a `text`, a `vector` or both.');
  if (limit < 1 || limit > mostHits)
    throw new FerruleError('invalid', `\`limit\` must be from 1 to ${mostHits}.`);
  if (vector && (vector.weight < 0 || vector.weight > 1))
    throw new FerruleError('invalid', '`weight` must be from 0 to 1.');
}

@Injectable()
export class SearchService {
  constructor(
    private readonly database: Database,
    private readonly collections: CollectionsRepository,
    private readonly vectors: VectorIndex,
  ) {}

  /** `read` gets the best chunks, best first, within the search's snapshot. */
  async search<Found>(
    tenant: string,
    request: Search,
    read: (sql: Sql, ranked: Ranked[]) => Promise<Found[]>,
  ): Promise<Found[]> {
    check(request);
    const { text, limit } = request;
    const vector = text && request.vector?.weight === 0 ? undefined : request.vector;
    if (vector) await this.vectors.require();
    const collection = await this.collections.find(tenant, request.collection);
    if (collection === undefined) return [];
    const filter = labelsOf(collection, request.filter);
    const count = vector ? Math.max(limit, candidates) : limit;
    const terms = text && (await analyzerFor(text.language))(text.query);
    const nearest = vector && (await this.prepareNearest(collection, vector, filter, count));

    return this.database.transaction(async (sql) => {
      await sql.query(`${beginSnapshot}; ${nearest?.settings ?? ''}`);
      const scope = await narrowScope(sql, filter);
      const postings = terms && (await readPostings(sql, collection, terms));
      // The database looks for the nearest vectors while this process scores the keywords.
      const [proposed = [], keywords] = await Promise.all([
        nearest?.propose(sql, scope),
        postings && Promise.resolve(postings).then(scoreKeywords),
      ]);
      const matches = keywords
        ? (await bestMatches(sql, keywords.table, scope, count)).map(({ chunk }) => chunk)
        : [];
      const cosines = await nearest?.cosines(sql, scope, [...new Set([...proposed, ...matches])]);
      const scoreOf = (chunk: number): number => {
        const cosine = Math.max(-1, Math.min(1, cosines?.get(chunk) ?? 0));
        if (!keywords) return cosine;
        const bm25 = keywords.table.scoreOf(chunk);
        return request.vector || request.scaled
          ? fuse({ cosine, bm25, ceiling: keywords.ceiling }, request.vector?.weight ?? 0)
          : bm25;
      };
      const found = [...new Set([...matches, ...(cosines?.keys() ?? [])])];
      const ranked = found.map((chunk) => ({
        chunk,
        score: scoreOf(chunk),
        cosine: cosines?.get(chunk),
        bm25: keywords?.table.scoreOf(chunk),
      }));
      // Without cosines the order is the keywords' own, which rounding in the fusion must not disturb.
      return read(sql, (cosines ? ranked.sort(bestFirst) : ranked).slice(0, limit));
    });
  }

  private async prepareNearest(
    collection: number,
    given: NonNullable<Search['vector']>,
    filter: string[][],
    count: number,
  ): Promise<Nearest | undefined> {
    const vector = parseVector(given.values);
    const space = await this.collections.findSpace(collection, given.space);
    if (!space) return undefined;
    checkDimensions(space, [vector]);
    return this.vectors.search({ space, vector, filter, count });
  }
}
