import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'vite';
import { root } from '../prepare-checkout.mjs';
import { sourceOfAlias } from './project.mjs';

/** Markdown's parser uses it. Its build for browsers decodes `&amp;` through `innerHTML`, which the page's policy forbids. */
const entityDecoder = 'decode-named-character-reference';
const yamlWriter = '@ferrule/contracts/write-yaml';

/**
 * Builds the console into dist/console. Of the contracts it gets the routes and the YAML writer alone, and so carries no schema.
 * @returns {Promise<string[]>} The files that went into it.
 */
export async function buildConsole() {
  const compiled = pathToFileURL(join(root, '.build/tsc/libs/contracts/src/operations.js'));
  /** @type {typeof import('../../libs/contracts/src/operations.js')} */
  const { publicOperations } = await import(compiled.href);
  const routes = Object.fromEntries(publicOperations().map(([name, { http }]) => [name, http]));
  // Vite follows the variable, which a test runner or a shell may have set otherwise.
  process.env.NODE_ENV = 'production';
  const built = await build({
    configFile: false,
    root: join(root, 'apps/console'),
    base: '/console/',
    logLevel: 'warn',
    resolve: {
      alias: {
        [entityDecoder]: fileURLToPath(import.meta.resolve(entityDecoder)),
        [yamlWriter]: join(root, sourceOfAlias(yamlWriter)),
      },
    },
    define: { OPERATION_ROUTES: JSON.stringify(routes) },
    build: {
      outDir: join(root, 'dist/console'),
      emptyOutDir: true,
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      // Libraries mark their files for server components, which the console has none of.
      rolldownOptions: { checks: { moduleLevelDirective: false } },
    },
  });
  const files = [built].flat().flatMap((result) => ('output' in result ? result.output : []));
  return files
    .flatMap((file) =>
      file.type === 'chunk'
        ? file.moduleIds
        : file.originalFileNames.map((name) => join(root, 'apps/console', name)),
    )
    .filter((file) => !file.startsWith('\0'));
}
