import { concurrency, type Figures } from './trial.js';

const columns: Record<keyof Figures, { title: string; digits: number }> = {
  stepsPerSecond: { title: `Steps/s at ${concurrency}`, digits: 0 },
  p50Ms: { title: 'ms/step p50', digits: 2 },
  p99Ms: { title: 'ms/step p99', digits: 2 },
  cpuMsPerStep: { title: `CPU ms/step at ${concurrency}`, digits: 2 },
  kbPerRun: { title: 'kB/run', digits: 1 },
};
const fields = Object.keys(columns) as (keyof Figures)[];

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** The sample that has this share of the others below it, rounded. A share of 1 gives the largest. */
export function quantile(samples: readonly number[], share: number, digits = 1): number {
  const rank = Math.min(Math.floor(samples.length * share), samples.length - 1);
  return Number((samples.toSorted((a, b) => a - b)[rank] ?? NaN).toFixed(digits));
}

/** Each figure's median, rounded as it is shown. */
export function mediansOf(rounds: Figures[]): Figures {
  const entries = fields.map((field) => [
    field,
    Number(median(rounds.map((round) => round[field])).toFixed(columns[field].digits)),
  ]);
  return Object.fromEntries(entries) as Figures;
}

function shown(figures: Figures, field: keyof Figures): string {
  return Number.isNaN(figures[field]) ? '-' : figures[field].toFixed(columns[field].digits);
}

export function lineOf(figures: Figures): string {
  return fields.map((field) => `${columns[field].title} ${shown(figures, field)}`).join(', ');
}

/** A Markdown table. */
export function tableOf(results: Record<string, Figures>): string {
  const nameWidth = Math.max(10, ...Object.keys(results).map((name) => name.length));
  const head = ['Contestant'.padEnd(nameWidth), ...fields.map((field) => columns[field].title)];
  const rows = Object.entries(results).map(([name, figures]) => [
    name.padEnd(nameWidth),
    ...fields.map((field) => shown(figures, field)),
  ]);
  const line = (cells: string[]) =>
    `| ${cells.map((cell, index) => cell.padStart(head[index]?.length ?? 0)).join(' | ')} |`;
  return [head, head.map((title) => '-'.repeat(title.length)), ...rows].map(line).join('\n');
}
