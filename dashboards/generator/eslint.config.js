import eslint from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const functionBody = {
  files: ['src/boards/radar-option.js'],
  languageOptions: { sourceType: 'commonjs', globals: { context: 'readonly' } },
};

export default defineConfig(eslint.configs.recommended, functionBody, {
  files: ['**/*.ts'],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    '@typescript-eslint/no-floating-promises': [
      'error',
      { allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: 'test' }] },
    ],
  },
});
