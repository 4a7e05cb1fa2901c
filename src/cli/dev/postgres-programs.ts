import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { StartupError } from '../../platform/startup-error.js';

const OLDEST_MAJOR = 15;
const DEBIAN_ROOT = '/usr/lib/postgresql';
const APT_LINE = 'apt-get update && apt-get install -y postgresql';

export const isRoot = process.getuid?.() === 0;

/** Root's copy is run by another user, who cannot enter root's home. */
const CONDA_PREFIX = join(isRoot ? '/opt' : join(homedir(), '.cache'), 'payonce', 'postgresql');

/**
 * The folder of PostgreSQL's server programs, of one major version if a cluster needs it. If the
 * machine has none, they are installed where that needs no prompt.
 */
export function postgresPrograms(major?: number): string {
  let programs = find(major);
  for (const [program, ...args] of installers(major)) {
    if (programs || !output(program, ['--version'])) continue;
    console.error(`Installing PostgreSQL with ${program}…`);
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    if (program === 'apt-get')
      spawnSync(program, ['update', '-qq'], { stdio: ['ignore', 2, 2], env });
    spawnSync(program, args, { stdio: ['ignore', 2, 2], env });
    programs = find(major);
  }
  if (programs) return programs;

  const wanted = major ? `PostgreSQL ${major}` : `PostgreSQL ${OLDEST_MAJOR} or later`;
  const line =
    process.platform === 'darwin' ? 'brew install postgresql@17' : `sudo sh -c '${APT_LINE}'`;
  throw new StartupError(`${wanted} is not installed. Set DATABASE_URL, or install it:\n  ${line}`);
}

function installers(major: number | undefined): [string, ...string[]][] {
  const spec = major ? `postgresql=${major}` : `postgresql>=${OLDEST_MAJOR}`;
  const create = [
    'create',
    '-y',
    '-q',
    '-p',
    CONDA_PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
    spec,
  ];
  const conda = ['micromamba', 'mamba', 'conda'].map((program): [string, ...string[]] => [
    program,
    ...create,
  ]);
  const debian = major ? `postgresql-${major}` : 'postgresql';
  return isRoot ? [['apt-get', 'install', '-y', '-qq', debian], ...conda] : conda;
}

function find(major: number | undefined): string | undefined {
  const debian = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort((a, b) => +b - +a) : [];
  const folders = [
    ...debian.map((version) => join(DEBIAN_ROOT, version, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
    output('pg_config', ['--bindir']),
    '/opt/homebrew/opt/postgresql@17/bin',
    '/usr/local/opt/postgresql@17/bin',
    join(CONDA_PREFIX, 'bin'),
  ];
  return folders.find((folder) => {
    if (!folder || !existsSync(join(folder, 'initdb'))) return false;
    const version = Number(/\) (\d+)/.exec(output(join(folder, 'postgres'), ['--version']))?.[1]);
    return major ? version === major : version >= OLDEST_MAJOR;
  });
}

/** What a program prints, or nothing if it cannot be run. */
export function output(program: string, args: string[]): string {
  const { status, stdout } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}
