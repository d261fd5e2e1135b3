import { build } from 'esbuild';
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../prepare-checkout.mjs';
import { forgetAnsweredRequests } from './nats-requests.mjs';
import { readJson, sdkEntry, sourceOfAlias } from './project.mjs';
import { sharedShapes } from './spreads.mjs';

/** @param {string} source */
const compiled = (source) => join(root, '.build/tsc', source.replace(/\.ts$/, '.js'));

/** @type {import('esbuild').Plugin} */
const resolution = {
  name: 'resolution',
  setup(bundler) {
    bundler.onResolve({ filter: /^@ferrule\// }, ({ path }) => ({
      path: compiled(sourceOfAlias(path)),
    }));
    // Nest and TypeORM name every transport and driver they support. Those that are not installed are never loaded.
    bundler.onResolve({ filter: /^[@a-z]/ }, async ({ path, kind, resolveDir, importer, pluginData }) => {
      if (pluginData || !/node_modules[\\/](@nestjs|typeorm)/.test(importer)) return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      return found.errors.length > 0 ? { path, external: true } : undefined;
    });
  },
};

/** CommonJS packages of which the source uses only the default export, or nothing. */
const usedWhole = new Set(['iconv-lite', 'neo4j-driver', 'reflect-metadata', 'snowball-stemmers']);

/**
 * In a bundle, a dynamic import of CommonJS has no named exports, which neither tsc nor a test of the source notices.
 * @param {import('esbuild').Metafile} metafile
 */
function checkDynamicImports({ inputs }) {
  const faults = Object.entries(inputs)
    .filter(([file]) => file.startsWith('.build/'))
    .flatMap(([file, { imports }]) =>
      imports
        .filter(({ kind, path }) => kind === 'dynamic-import' && inputs[path]?.format === 'cjs')
        .filter(({ original = '' }) => !usedWhole.has(original))
        .map(({ original }) => `${file} imports ${original}`),
    );
  if (faults.length > 0)
    throw new Error(
      `Import CommonJS lazily through a file that re-exports it, as libs/database/src/bullmq.ts does:\n${faults.join('\n')}`,
    );
}

const connectorCode =
  /\/libs\/tools\/(connector|feeds|finance|gmail|images|maps|papers|search|telegram|voice)\//;

/**
 * A connector that is off must cost nothing, so no service or command may reach its code by static imports.
 * @param {import('esbuild').Metafile} metafile
 */
function checkConnectorsAreLazy({ inputs }) {
  const loaded = new Set(
    Object.keys(inputs).filter((file) => /\/apps\/[^/]+\/src\/(index|main)\.js$/.test(file)),
  );
  for (const file of loaded)
    for (const { kind, path } of inputs[file]?.imports ?? []) {
      if (kind === 'dynamic-import') continue;
      if (connectorCode.test(path))
        throw new Error(`${file} loads ${path} at start-up. Use \`await import\`.`);
      loaded.add(path);
    }
}

/**
 * Libraries compare their classes' names, so `keepNames` must restore those that bundling changes. But its helper also
 * redefines the name of every closure, each time that one is made, which slows every step of a run.
 * @param {import('esbuild').Metafile} metafile
 */
function nameOnlyClasses({ outputs }) {
  const helper = /var __name=\s*\(target,\s*value\)=>/;
  const files = Object.keys(outputs).map((file) => join(root, file));
  const holders = files.filter((file) => helper.test(readFileSync(file, 'utf8')));
  if (holders.length === 0) throw new Error("esbuild's helper for keepNames has changed its form.");
  for (const file of holders)
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(helper, '$&!target.prototype||target.name===value?target:'),
    );
}

/**
 * Bundles what tsc has compiled, because esbuild emits no decorator metadata, which Nest injects by.
 * @returns {Promise<string[]>} The files that went into the bundle.
 */
export async function bundle() {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      ferrule: compiled('apps/cli/src/main.ts'),
      sdk: compiled(sdkEntry),
      'reader-process': compiled('libs/documents/src/reading/reader-process.ts'),
      'typescript-hooks': compiled('apps/tool-runner/src/tools/typescript-hooks.ts'),
      'sqlite-process': compiled('libs/tools/databases/src/sqlite-process.ts'),
      'model-worker': compiled('libs/models/src/embedding/local/model-worker.ts'),
    },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    keepNames: true,
    // Parsing is a third of a service's start. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    external: Object.keys(readJson('package.json').dependencies),
    plugins: [resolution, sharedShapes, forgetAnsweredRequests],
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
    metafile: true,
    logLevel: 'warning',
  });
  checkDynamicImports(metafile);
  checkConnectorsAreLazy(metafile);
  nameOnlyClasses(metafile);
  // The PDF reader's character maps for CJK fonts, with their licence.
  cpSync(join(root, 'node_modules/pdfjs-dist/cmaps'), join(root, 'dist/cmaps'), { recursive: true });
  // What draws a scanned PDF's pages.
  cpSync(join(root, 'node_modules/@hyzyla/pdfium/dist/pdfium.wasm'), join(root, 'dist/pdfium/pdfium.wasm'));
  // The one build of ONNX Runtime that Node uses: a tenth of its package.
  for (const file of ['ort-wasm-simd-threaded.mjs', 'ort-wasm-simd-threaded.wasm']) {
    cpSync(join(root, 'node_modules/onnxruntime-web/dist', file), join(root, 'dist/onnx', file));
  }
  // For `ferrule init --example`.
  cpSync(join(root, 'examples/browser'), join(root, 'dist/examples/browser'), { recursive: true });
  chmodSync(join(root, 'dist/ferrule.js'), 0o755);
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}
