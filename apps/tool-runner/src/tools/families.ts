import type { ServiceClient } from '@ferrule/bus';
import type { Database } from '@ferrule/database';
import type { Egress } from '@ferrule/egress';
import type { Toolset } from '@ferrule/sdk';
import type { DefinitionReader, Log, Settings } from '@ferrule/service';
import { clockToolset } from '@ferrule/tools-clock';
import { filesFamily } from '../files/files-family.js';
import { knowledgeToolset } from '../knowledge/knowledge-toolset.js';
import { MemoryAccess } from '../memory/memory-access.js';
import { memoryToolset } from '../memory/memory-toolset.js';
import { profileToolset } from '../memory/profile-toolset.js';
import { sessionToolset } from '../memory/session-toolset.js';
import { skillToolset } from '../memory/skill-toolset.js';
import { taskToolsets } from '../memory/task-toolsets.js';
import { vaultToolset } from '../memory/vault-toolset.js';
import { humanToolset } from '../people/human-toolset.js';
import type { Residents } from '../residents/residents.js';
import { agentToolset } from '../teams/agent-toolset.js';
import { cronToolset } from '../triggers/cron-toolset.js';
import { notifyToolset } from '../triggers/notify-toolset.js';
import { askerOf } from './ask-service.js';
import { browserFamily } from './browser-family.js';
import { discoveryToolset } from './discovery-toolset.js';
import { outputToolset } from './output-toolset.js';
import { pageReadersOf } from './page-readers-of.js';
import { sandboxFamily } from './sandbox-family.js';

/** What the runner lends to the tools that come with Ferrule. */
export interface FamilyPorts {
  services: ServiceClient;
  definitions: DefinitionReader;
  settings: Settings;
  /** The runner's own. */
  database: Database;
  egress: Egress;
  log: Log;
  /** For a toolset that keeps a session's state in this process. */
  residents: Pick<Residents, 'host'>;
  /** The work is done when the runner stops. */
  onShutdown: (work: () => Promise<unknown>) => void;
}

/** Built-in toolsets that share their code. It is loaded when one of them is first listed or called. */
export interface Family {
  /** Each must be among `builtInToolsets`. */
  names: readonly string[];
  /** The only tenants that have them. All unless stated. */
  tenants?: readonly string[];
  /** Leaves out those that the operator has not enabled. */
  load: (ports: FamilyPorts) => Toolset[] | Promise<Toolset[]>;
}

export const families: readonly Family[] = [
  {
    names: ['agent', 'clock', 'human', 'knowledge', 'output', 'tools'],
    load: ({ services }) => [
      ...[agentToolset(services), clockToolset(), humanToolset, knowledgeToolset(services)],
      ...[outputToolset(services), discoveryToolset(askerOf(services))],
    ],
  },
  {
    names: ['memory', 'session', 'skill', 'task', 'trace', 'user', 'vault'],
    load({ services, definitions }) {
      const access = new MemoryAccess(services, definitions);
      return [
        ...[memoryToolset(access), sessionToolset(access.ask), ...taskToolsets(access)],
        ...[profileToolset(access), skillToolset(access), vaultToolset(access)],
      ];
    },
  },
  { names: ['cron'], load: (ports) => [cronToolset(ports)] },
  { names: ['notify'], load: (ports) => [notifyToolset(ports)] },
  { names: ['process', 'python', 'shell'], load: sandboxFamily },
  { names: ['browser'], load: browserFamily },
  {
    names: ['http', 'web'],
    async load(ports) {
      const { requestToolset, webToolset } = await import('@ferrule/tools-web');
      return [requestToolset(ports.egress), webToolset(ports.egress, await pageReadersOf(ports))];
    },
  },
  { names: ['files'], load: filesFamily },
];
