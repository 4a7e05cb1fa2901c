import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Imports run down this list. Folders in one layer may use each other, unless listed in APART. */
const LAYERS = [
  ['cli', 'app'],
  ['admin'],
  ['accounting', 'reconciliation'],
  ['payments', 'webhooks'],
  ['connections'],
  ['rails'],
  ['idempotency', 'outbox', 'ledger', 'timeline', 'events', 'cases', 'merchants'],
  ['platform'],
];
const FEATURES = LAYERS.flat();

/** What a folder may not import, besides the layers above it. */
const APART = {
  payments: ['webhooks'],
  webhooks: ['payments'],
  rails: [...LAYERS[6], 'platform/database'],
  sandbox: FEATURES.filter((folder) => folder !== 'platform'),
  client: FEATURES,
};

const importDirection = [...FEATURES, 'sandbox', 'client'].flatMap((folder) => {
  const layer = LAYERS.findIndex((folders) => folders.includes(folder));
  const barred = [...LAYERS.slice(0, Math.max(layer, 0)).flat(), ...(APART[folder] ?? [])];
  if (barred.length === 0) return [];
  const message = `${folder} may not import this. See docs/architecture.md.`;
  const patterns = [{ regex: `^(\\.\\./)+(${barred.join('|')})/`, message }];
  return [
    { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } },
  ];
});

export default defineConfig(
  globalIgnores(['**/dist', '.payonce']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'migrations/**/*.ts', 'console/src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowNumber: true, allowNullish: true },
      ],
      '@typescript-eslint/no-extraneous-class': [
        'error',
        { allowEmpty: true, allowWithDecorator: true },
      ],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
      // Entities and requests are classes only to carry decorators. They have no methods to lose.
      '@typescript-eslint/no-misused-spread': 'off',
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
    },
  },
  {
    files: ['console/src/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    languageOptions: { globals: globals.browser },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
  { files: ['examples/*/public/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['test/**/*.ts', 'bench/**/*.ts'],
    extends: [tseslint.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  importDirection,
);
