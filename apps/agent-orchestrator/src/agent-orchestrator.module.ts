import { DefinitionReader } from '@ferrule/service';
import { Module } from '@nestjs/common';
import { AgentsController } from './agents/agents.controller.js';
import { AgentsService } from './agents/agents.service.js';
import { PausedAgents } from './agents/paused-agents.js';
import { ConsumersController } from './consumers/consumers.controller.js';
import { ContextAssembler } from './context/context-assembler.js';
import { ContextController } from './context/context.controller.js';
import { ContextService } from './context/context.service.js';
import { DeadLettersController } from './dead-letters/dead-letters.controller.js';
import { DeadLettersService } from './dead-letters/dead-letters.service.js';
import { LeasesRepository } from './executor/leases.repository.js';
import { RunRecorder } from './executor/run-recorder.js';
import { Scheduler } from './executor/scheduler.js';
import { ToolCalls } from './executor/tool-calls.js';
import { LoadGauges } from './fair-use/load-gauges.js';
import { LoadRepository } from './fair-use/load.repository.js';
import { RunAdmission } from './fair-use/run-admission.js';
import { SpendingController } from './fair-use/spending.controller.js';
import { Spending } from './fair-use/spending.js';
import { SpendingRepository } from './fair-use/spending.repository.js';
import { JournalRepository } from './journal/journal.repository.js';
import { ImageDescriber } from './images/image-describer.js';
import { InputImages } from './images/input-images.js';
import { Choices } from './learning/choices.js';
import { ModelCalls } from './models/model-calls.js';
import { ModelLimiter } from './models/model-limiter.js';
import { ModelLimitsRepository } from './models/model-limits.repository.js';
import { ModelStep } from './models/model-step.js';
import { ProgramLoader } from './programs/program-loader.js';
import { ToolOffer } from './programs/tool-offer.js';
import { ExpiringRunsRepository } from './retention/expiring-runs.repository.js';
import { RetentionStages } from './retention/retention-stages.js';
import { RoundsRepository } from './retention/rounds.repository.js';
import { Sweeper } from './retention/sweeper.js';
import { ResumeController } from './runs/resume.controller.js';
import { ResumeService } from './runs/resume.service.js';
import { RunStarter } from './runs/run-starter.js';
import { RunsController } from './runs/runs.controller.js';
import { RunsRepository } from './runs/runs.repository.js';
import { RunsService } from './runs/runs.service.js';
import { StreamConsumers } from './runs/stream-consumers.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { SessionsRepository } from './sessions/sessions.repository.js';
import { SessionsService } from './sessions/sessions.service.js';
import { TaskStateController } from './task-state/task-state.controller.js';
import { TaskStateService } from './task-state/task-state.service.js';
import { Members } from './teams/members.js';
import { SharedBudget } from './teams/shared-budget.js';
import { TeamsController } from './teams/teams.controller.js';
import { TeamsRepository } from './teams/teams.repository.js';
import { TeamsService } from './teams/teams.service.js';
import { RunTracer } from './traces/run-tracer.js';
import { HistoryRepository } from './transfer/history.repository.js';
import { RunExport } from './transfer/run-export.js';
import { RunImport } from './transfer/run-import.js';
import { TransferController } from './transfer/transfer.controller.js';
import { RunStatisticsRepository } from './usage/run-statistics.repository.js';
import { UsageController } from './usage/usage.controller.js';
import { UsageRepository } from './usage/usage.repository.js';
import { Eraser } from './users/eraser.js';
import { ErasureStages } from './users/erasure-stages.js';
import { ErasuresRepository } from './users/erasures.repository.js';
import { Exporter } from './users/exporter.js';
import { Tombstones } from './users/tombstones.js';
import { UserRunsRepository } from './users/user-runs.repository.js';
import { UsersController } from './users/users.controller.js';

@Module({
  controllers: [
    AgentsController,
    ConsumersController,
    ContextController,
    DeadLettersController,
    ResumeController,
    RunsController,
    SessionsController,
    TaskStateController,
    TeamsController,
    UsageController,
    UsersController,
    SpendingController,
    TransferController,
  ],
  providers: [
    AgentsService,
    DeadLettersService,
    PausedAgents,
    RunStatisticsRepository,
    UsageRepository,
    ResumeService,
    RunsRepository,
    RunsService,
    RunStarter,
    StreamConsumers,
    Members,
    SharedBudget,
    TaskStateService,
    TeamsRepository,
    TeamsService,
    JournalRepository,
    LeasesRepository,
    RunRecorder,
    RunTracer,
    Scheduler,
    ToolCalls,
    ImageDescriber,
    InputImages,
    Choices,
    ContextAssembler,
    ContextService,
    SessionsRepository,
    SessionsService,
    DefinitionReader,
    ModelCalls,
    ModelLimiter,
    ModelLimitsRepository,
    ModelStep,
    ProgramLoader,
    ToolOffer,
    Eraser,
    ErasureStages,
    ErasuresRepository,
    Exporter,
    Tombstones,
    UserRunsRepository,
    RetentionStages,
    ExpiringRunsRepository,
    RoundsRepository,
    Sweeper,
    RunExport,
    RunImport,
    HistoryRepository,
    LoadGauges,
    LoadRepository,
    RunAdmission,
    Spending,
    SpendingRepository,
  ],
})
export class AgentOrchestratorModule {}
