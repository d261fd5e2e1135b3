// Runs on Node alone, before anything is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

/**
 * Runs a program in the checkout, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(program, args, env = process.env) {
  const shell = process.platform === 'win32' && program === 'npm';
  const { status, error } = spawnSync(program, args, { cwd: root, env, shell, stdio: 'inherit' });
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Does the work unless the stamp shows that it was done for the same inputs.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => void} work
 */
function unlessDone(stamp, inputs, work) {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(input).update(readFileSync(join(root, input)));
  const digest = hash.digest('hex');
  const file = join(root, stamp);
  if (existsSync(file) && readFileSync(file, 'utf8') === digest) return;
  work();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, digest);
}

/** @returns {boolean} Whether npm last installed after the lock file last changed, build tools included. */
function isInstalled() {
  const installed = statSync(join(root, 'node_modules/.package-lock.json'), { throwIfNoEntry: false });
  const current =
    installed !== undefined && installed.mtimeMs + 5000 >= statSync(join(root, 'package-lock.json')).mtimeMs;
  return current && existsSync(join(root, 'node_modules/esbuild'));
}

export function installIfNeeded() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`Ferrule needs Node 20.19 or later, and this is ${process.versions.node}.`);
    process.exit(1);
  }
  if (isInstalled()) return;
  console.error('Installing dependencies…');
  // A global install from git runs this too, and its settings must not reach the inner install.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|prefix|location|dry_run)$/i.test(name),
  );
  run(
    'npm',
    ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'],
    Object.fromEntries(inherited),
  );
}

export function buildIfNeeded() {
  const sources = ['apps', 'libs']
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((file) =>
        join(folder, file),
      ),
    )
    .filter((file) => /\.(tsx?|css|html|svg)$/.test(file) && !file.endsWith('.spec.ts'))
    .sort();
  const scripts = readdirSync(join(root, 'tools/build')).map((file) => join('tools/build', file));
  const examples = readdirSync(join(root, 'examples/browser')).map((file) => join('examples/browser', file));
  unlessDone(
    'dist/.built',
    [
      ...sources,
      ...scripts,
      ...examples,
      'package-lock.json',
      'tsconfig.base.json',
      'tsconfig.build.json',
      'tools/build.mjs',
    ],
    () => {
      console.error('Building…');
      run(process.execPath, ['tools/build.mjs']);
    },
  );
}
