import { messageOf } from '@ferrule/contracts';
import { bubblewrapProgram } from './install/bubblewrap-program.js';
import { deploymentProgram, promtoolProgram } from './install/deployment-programs.js';
import { jaegerProgram } from './install/jaeger-program.js';
import { llamaProgram } from './install/llama-program.js';
import { natsCliProgram } from './install/nats-cli-program.js';
import { natsProgram } from './install/nats-program.js';
import { neo4jProgram } from './install/neo4j-program.js';
import { postgresProgram } from './install/postgres-program.js';
import { natsPythonProgram, qdrantPythonProgram, synadiaPythonProgram } from './install/python-program.js';
import { mongodbProgram, redisProgram, seaweedProgram } from './install/store-programs.js';
import { systemProgram } from './install/system-program.js';

const forDeployment = (name: string) => ({ obtain: deploymentProgram(name), advice: 'Install micromamba.' });

const servers = {
  nats: { obtain: natsProgram, advice: 'Put nats-server 2.10 or later on PATH, or install Go.' },
  postgres: {
    obtain: postgresProgram,
    advice:
      'Install PostgreSQL 14 or later with pgvector 0.8 or later (brew install postgresql@17 pgvector), or micromamba.',
  },
  redis: { obtain: redisProgram, advice: 'Put redis-server 6.2 or later on PATH, or install micromamba.' },
  seaweed: {
    obtain: seaweedProgram,
    advice: "Put SeaweedFS's weed 4.18 or later on PATH, or install micromamba.",
  },
  bubblewrap: { obtain: bubblewrapProgram, advice: 'Install bubblewrap 0.8 or later, or micromamba.' },
  mongodb: { obtain: mongodbProgram, advice: 'Put mongod 6 or later on PATH, or install micromamba.' },
  neo4j: { obtain: neo4jProgram, advice: 'Install Java 17 or later, and Maven.' },
  chromium: {
    obtain: systemProgram('chromium', 'chromium-browser', 'google-chrome'),
    advice: 'Put chromium on PATH (apt-get install chromium).',
  },
  espeak: {
    obtain: systemProgram('espeak-ng'),
    advice: 'Put espeak-ng on PATH (apt-get install espeak-ng).',
  },
  jaeger: { obtain: jaegerProgram, advice: 'Put Jaeger 2 on PATH, or install Go 1.24 or later.' },
  llama: { obtain: llamaProgram, advice: "Put llama.cpp's llama-server on PATH, or install micromamba." },
  'nats-cli': { obtain: natsCliProgram, advice: 'Put the nats command 0.5 or later on PATH, or install Go.' },
  'qdrant-client': {
    obtain: qdrantPythonProgram,
    advice: 'Install Python 3.10 or later, with its venv module.',
  },
  'nats-py': { obtain: natsPythonProgram, advice: 'Install Python 3.10 or later, with its venv module.' },
  'synadia-ai-agents': {
    obtain: synadiaPythonProgram,
    advice: 'Install Python 3.11 or later, with its venv module.',
  },
  'kube-apiserver': forDeployment('kube-apiserver'),
  etcd: forDeployment('etcd'),
  helm: forDeployment('helm'),
  kustomize: forDeployment('kustomize'),
  'docker-compose': forDeployment('docker-compose'),
  promtool: { obtain: promtoolProgram, advice: "Put Prometheus's promtool on PATH." },
};

export type ServerName = keyof typeof servers;
export type ServerLocation = { path: string } | { missing: string };

const located = new Map<ServerName, Promise<ServerLocation>>();

/** Finds a server's program on this machine, or else installs a pinned version. Never rejects. */
export function locateServer(name: ServerName): Promise<ServerLocation> {
  const { obtain, advice } = servers[name];
  const location =
    located.get(name) ??
    obtain().then(
      (path) => ({ path }),
      (error: unknown) => ({
        missing: `The program for ${name} is missing. ${advice} Installing it failed: ${messageOf(error)}`,
      }),
    );
  located.set(name, location);
  return location;
}

export async function requireServer(name: ServerName): Promise<string> {
  const location = await locateServer(name);
  if ('missing' in location) throw new Error(location.missing);
  return location.path;
}

/** For `describe.skipIf`: prints and returns why the servers cannot be had. Throws instead under CI=true. */
export async function serversMissing(...names: ServerName[]): Promise<string | undefined> {
  const locations = await Promise.all(names.map(locateServer));
  const reason = locations
    .flatMap((location) => ('missing' in location ? [location.missing] : []))
    .join('\n');
  if (!reason) return undefined;
  if (process.env.CI === 'true') throw new Error(reason);
  process.stderr.write(`Skipping tests. ${reason}\n`);
  return reason;
}
