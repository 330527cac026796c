import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import globals from 'globals'
import typescript from 'typescript-eslint'

export default defineConfig(
  { ignores: ['target', '**/dist', 'src/view/page/vendor'] },
  js.configs.recommended,
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  { ignores: ['src/view/page/**'], languageOptions: { globals: globals.node } },
  { files: ['src/view/page/**'], languageOptions: { globals: { ...globals.browser, dagre: false, hljs: false } } },
  { rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
)
