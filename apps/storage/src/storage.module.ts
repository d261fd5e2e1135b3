import { Module } from '@nestjs/common';
import { BlobObjects } from './blobs/blob-objects.js';
import { BlobsController } from './blobs/blobs.controller.js';
import { BlobsRepository } from './blobs/blobs.repository.js';
import { BlobsService } from './blobs/blobs.service.js';
import { DefinitionsController } from './definitions/definitions.controller.js';
import { DirectoryController } from './definitions/directory.controller.js';
import { definitionsProviders } from './definitions/definitions.providers.js';
import { GraphController } from './graph/graph.controller.js';
import { GraphRepository } from './graph/graph.repository.js';
import { GraphService } from './graph/graph.service.js';
import { CopiesRepository } from './graph/neo4j/copies.repository.js';
import { Neo4jCopy } from './graph/neo4j/neo4j-copy.js';
import { KeysController } from './keys/keys.controller.js';
import { KeysRepository } from './keys/keys.repository.js';
import { KeysService } from './keys/keys.service.js';
import { DoubtsRepository } from './retention/doubts.repository.js';
import { RetentionController } from './retention/retention.controller.js';
import { SearchIndexController } from './search-index/search-index.controller.js';
import { searchIndexProviders } from './search-index/search-index.providers.js';
import { BlobImport } from './transfer/blob-import.js';
import { DefinitionTransfer } from './transfer/definition-transfer.js';
import { TransferController } from './transfer/transfer.controller.js';
import { DefinitionHistoryRepository } from './transfer/definition-history.repository.js';

@Module({
  controllers: [
    BlobsController,
    DefinitionsController,
    DirectoryController,
    GraphController,
    KeysController,
    SearchIndexController,
    RetentionController,
    TransferController,
  ],
  providers: [
    BlobsRepository,
    BlobsService,
    ...definitionsProviders,
    GraphRepository,
    GraphService,
    CopiesRepository,
    Neo4jCopy,
    KeysRepository,
    KeysService,
    ...searchIndexProviders,
    ...[BlobObjects, DoubtsRepository, BlobImport, DefinitionTransfer, DefinitionHistoryRepository],
  ],
})
export class StorageModule {}
