import type { ReplyOf, ValidRequest } from '@ferrule/contracts';
import { Injectable } from '@nestjs/common';
import { labelsOf } from '../labels.js';
import { factsOf } from './document-facts.js';
import { documentKey, graphKey, keysWithin } from './graph-keys.js';
import { GraphRepository } from './graph.repository.js';
import { Neo4jCopy } from './neo4j/neo4j-copy.js';
import { searchGraph, type GraphHit, type GraphView } from './search-graph.js';

@Injectable()
export class GraphService {
  constructor(
    private readonly repository: GraphRepository,
    private readonly neo4j: Neo4jCopy,
  ) {}

  async write(tenant: string, request: ValidRequest<'graph.write'>): Promise<void> {
    const { documentId, version } = request;
    const graph = graphKey(tenant, request.collection);
    const changed = await this.repository.write({
      key: documentKey(graph, documentId),
      graph,
      documentId,
      version,
      labels: labelsOf(graph, request.metadata).flat(),
      facts: factsOf(graph, request.chunks),
    });
    if (changed) this.neo4j.changed();
  }

  async search(tenant: string, request: ValidRequest<'graph.search'>): Promise<GraphHit[]> {
    const graph = graphKey(tenant, request.collection);
    const candidates = keysWithin(graph, request.query);
    const filter = labelsOf(graph, request.filter);
    const search = (view: GraphView): Promise<GraphHit[]> => searchGraph(view, candidates, request.limit);
    return (await this.neo4j.read(graph, filter, search)) ?? this.repository.read(filter, search);
  }

  rebuild(
    tenant: string,
    { collection, after }: ValidRequest<'graph.rebuild'>,
  ): Promise<ReplyOf<'graph.rebuild'>> {
    return this.neo4j.rebuild(graphKey(tenant, collection), after);
  }
}
