// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work
// in a fresh clone. It runs before any dependency exists, and so imports none. It is also `prepare`,
// which builds the package for `npm pack` and for an install from a git URL.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const BUILDS = [
  {
    name: 'server',
    inputs: ['src', 'migrations', 'tsconfig.json', 'tsconfig.client.json', 'package-lock.json'],
    outputs: ['src', 'migrations', 'tsconfig.tsbuildinfo'],
  },
  {
    name: 'console',
    inputs: ['console', 'src/cases/case-kinds.ts', 'src/platform/money.ts', 'package-lock.json'],
    outputs: ['console'],
  },
];
const INSTALLED = 'node_modules/.package-lock.json';

function lastChange(path) {
  if (!existsSync(path)) return 0;
  const entry = statSync(path);
  const children = entry.isDirectory() ? readdirSync(path) : [];
  return Math.max(entry.mtimeMs, ...children.map((child) => lastChange(join(path, child))));
}

function run(message, command) {
  console.error(message);
  execSync(command, { stdio: ['ignore', 2, 2] });
}

// npm runs `prepare` at the end of an install, whose work must not be thrown away and done again.
const needsInstall =
  process.env.npm_lifecycle_event === 'prepare'
    ? !existsSync('node_modules/typescript')
    : lastChange(INSTALLED) < lastChange('package-lock.json');

// Without --ignore-scripts, this would run `prepare`, and so this file, once more.
if (needsInstall) {
  run('Installing dependencies…', 'npm ci --include=dev --ignore-scripts --loglevel=error');
}

for (const { name, inputs, outputs } of BUILDS) {
  const stamp = `dist/.${name}-built`;
  if (lastChange(stamp) >= Math.max(...inputs.map(lastChange))) continue;
  for (const output of outputs) rmSync(join('dist', output), { recursive: true, force: true });
  run(`Building the ${name}…`, `npm run --silent build:${name}`);
  writeFileSync(stamp, '');
}
