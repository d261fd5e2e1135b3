import javascript from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

const mayUse = {
  contracts: [],
  plain: ['contracts', 'plain'],
  platform: ['contracts', 'plain', 'platform'],
  sdk: ['contracts', 'platform'],
  tool: ['contracts', 'plain', 'sdk', 'tool'],
  service: ['contracts', 'plain', 'platform', 'sdk', 'tool'],
  cli: ['contracts', 'plain', 'platform', 'sdk'],
  console: ['contracts'],
  testing: ['contracts'],
};
const frameworkFree = ['contracts', 'plain', 'sdk', 'tool'];
const services = [
  'agent-orchestrator',
  'gateway',
  'hitl',
  'memory',
  'rag-indexer',
  'storage',
  'tool-runner',
  'triggers',
].map((name) => `@ferrule/${name}`);

function boundaries(allow) {
  const depConstraints = Object.entries(mayUse).map(([type, types]) => ({
    sourceTag: `type:${type}`,
    onlyDependOnLibsWithTags: types.map((name) => `type:${name}`),
    bannedExternalImports: frameworkFree.includes(type) ? ['@nestjs/*'] : [],
  }));
  // Heavy libraries are loaded lazily in some files and only named for their types in others.
  const checkDynamicDependenciesExceptions = ['@ferrule/.*'];
  return {
    '@nx/enforce-module-boundaries': ['error', { allow, depConstraints, checkDynamicDependenciesExceptions }],
  };
}

const untyped = ['**/*.spec.ts', 'e2e/**', 'examples/**', '**/*.js', '**/*.mjs', '*.ts'];

export default defineConfig(
  { ignores: ['dist', '.build', '.servers', '.ferrule', '.nx', '**/node_modules'] },
  javascript.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { '@nx': nx },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // Nest declares its option bags as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // TypeScript already refuses unknown names, and knows Node's globals.
      'no-undef': 'off',
    },
  },
  { files: ['{apps,libs}/**/*.{ts,tsx}'], rules: boundaries([]) },
  { files: ['apps/cli/**/*.ts'], rules: boundaries(services) },
  { files: ['{apps,libs}/**/*.spec.ts'], rules: boundaries(['@ferrule/testing']) },
  {
    files: ['apps/console/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': hooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      // The contracts' code needs Node, but for the YAML writer.
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^@ferrule/(?!contracts/write-yaml$)', allowTypeImports: true }] },
      ],
    },
  },
  { files: untyped, extends: [typescript.configs.disableTypeChecked] },
  { files: untyped, rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
);
