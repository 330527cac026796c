import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import globals from 'globals'
import typescript from 'typescript-eslint'

export default defineConfig(
  { ignores: ['target', '**/dist'] },
  js.configs.recommended,
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
)
