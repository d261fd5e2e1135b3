// `npm run chaos`: runs with side effects and approvals, while services and servers fail. Exits with 1 on a breach.
import { Command } from 'commander';
import { count } from '../../apps/cli/src/declare.js';
import { runChaos } from './run-chaos.js';

const options = new Command('npm run chaos --')
  .option('--runs <count>', 'how many runs to drive', count, 1000)
  .option('--concurrency <count>', 'how many are under way at a time', count, 32)
  .option('--seed <text>', 'decides the faults, the delays and the decisions', '1')
  .option('--without-ledger', 'make the ledger forget its claims, to see the check fail')
  .parse()
  .opts<{ runs: number; concurrency: number; seed: string; withoutLedger?: true }>();

const startedAt = Date.now();
const { breaches, ...figures } = await runChaos({
  ...options,
  onProgress(finished) {
    if (finished % 100 === 0) console.error(`${finished} of ${options.runs} runs have ended.`);
  },
});
const counts = Object.entries(breaches).map(([kind, jobs]: [string, string[]]) => {
  if (jobs.length > 0) console.error(`${kind}: ${jobs.slice(0, 20).join(', ')}`);
  return [kind, jobs.length] as const;
});
const seconds = Math.round((Date.now() - startedAt) / 1000);
console.log(
  JSON.stringify({ seed: options.seed, seconds, ...Object.fromEntries(counts), ...figures }, null, 2),
);
process.exit(counts.some(([, jobs]) => jobs > 0) ? 1 : 0);
