// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work
// in a fresh clone. It runs before any dependency exists, and so imports none.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const BUILD_INPUTS = ['src', 'migrations', 'tsconfig.json', 'package-lock.json'];
const INSTALLED = 'node_modules/.package-lock.json';
const BUILT = 'dist/.built';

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

if (lastChange(INSTALLED) < lastChange('package-lock.json')) {
  run('Installing dependencies…', 'npm ci --include=dev --ignore-scripts --loglevel=error');
}

if (lastChange(BUILT) < Math.max(...BUILD_INPUTS.map(lastChange))) {
  rmSync('dist', { recursive: true, force: true });
  run('Building…', 'npm run --silent build');
  writeFileSync(BUILT, '');
}
