import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** From the top. A layer imports only those after it, and the files directly in src/, which are the base. */
const LAYERS = [
  'cli',
  'bench',
  'index',
  'tasks',
  'report',
  'methods',
  'training',
  'model',
  'engine',
  'onnx',
  'pipeline',
  'checkpoint',
  'scoring',
  'formats',
  'text',
];

function forbidImports(files, prefix, layers) {
  const targets = layers.map((layer) => (layer === 'index' ? 'index\\.js$' : `${layer}/`));
  const regex = `^${prefix}(${targets.join('|')})`;
  const message = `Imports point down this list: ${LAYERS.join(' > ')} > the files directly in src/.`;
  return {
    files: [files],
    rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
  };
}

const layering = [
  forbidImports('src/*.ts', '\\./', LAYERS),
  ...LAYERS.slice(1).map((layer, previous) => {
    const above = LAYERS.slice(0, previous + 1);
    return layer === 'index'
      ? forbidImports('src/{index,experimental}.ts', '\\./', above)
      : forbidImports(`src/${layer}/**/*.ts`, '(\\.\\./)+', above);
  }),
];

export default defineConfig(
  globalIgnores(['build/', 'dist/', 'out/']),
  { linterOptions: { reportUnusedDisableDirectives: 'error' } },
  js.configs.recommended,
  { files: ['**/*.{js,cjs,mjs}'], languageOptions: { globals: globals.node } },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  { rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowAny: false, allowNullish: false }],
    },
  },
  layering,
);
