// `npm run bench`: the agent loop on Ferrule's stack, beside its peers. Progress goes to standard error.
import { messageOf } from '@ferrule/contracts';
import { Command, InvalidArgumentError, Option } from 'commander';
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { count } from '../../apps/cli/src/declare.js';
import { chartOf } from './chart.js';
import { type ContestantName, contestants } from './contestants.js';
import { lineOf, mediansOf, tableOf } from './report.js';
import { type Figures, trial } from './trial.js';

const allNames = Object.keys(contestants) as ContestantName[];

function positive(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 3600))
    throw new InvalidArgumentError('It must be a number above 0, and at most 3600.');
  return Number(text);
}

function names(text: string): ContestantName[] {
  const wanted = text.split(',');
  if (!wanted.every((name) => Object.hasOwn(contestants, name)))
    throw new InvalidArgumentError(`Choose from ${allNames.join(', ')}.`);
  return allNames.filter((name) => wanted.includes(name));
}

const options = new Command('npm run bench --')
  .option('--rounds <count>', 'how often each contestant is started and measured', count, 3)
  .option('--seconds <seconds>', 'of concurrent runs; runs one at a time get half as long', positive, 5)
  .option('--warm-up <seconds>', 'before anything is measured', positive, 10)
  .addOption(
    new Option('--contestants <names>', 'separated by commas')
      .argParser(names)
      .default(allNames, allNames.join()),
  )
  .option('--chart <file>', 'draw the medians as SVG')
  .option('--json', 'end with the medians as one line of JSON')
  .parse()
  .opts<{
    rounds: number;
    seconds: number;
    warmUp: number;
    contestants: ContestantName[];
    chart?: string;
    json?: true;
  }>();

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}, Node ${process.versions.node}`;
console.error(`${machine}. The load average is ${loadavg()[0]?.toFixed(1) ?? 'unknown'}.`);

const measured = new Map(options.contestants.map((name) => [name, [] as Figures[]]));
for (let round = 0; round < options.rounds; round++) {
  const first = round % options.contestants.length;
  for (const name of [...options.contestants.slice(first), ...options.contestants.slice(0, first)]) {
    const durations = { seconds: options.seconds, warmUpSeconds: options.warmUp };
    const figures = await trial(name, durations).catch((error: unknown) => {
      console.error(`${name} failed. ${messageOf(error)}`);
      process.exit(1);
    });
    measured.get(name)?.push(figures);
    console.error(`Round ${round + 1}, ${name}: ${lineOf(figures)}`);
  }
}

const results = Object.fromEntries([...measured].map(([name, rounds]) => [name, mediansOf(rounds)]));
console.log(`\nMedians of ${options.rounds}, on ${machine}:\n\n${tableOf(results)}`);
if (options.chart) writeFileSync(options.chart, chartOf(results));
if (options.json) console.log(`\n${JSON.stringify(results)}`);
